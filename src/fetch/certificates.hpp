#pragma once

#include "base/text.hpp"

namespace envpack {

/// One file with the system's certificate authorities and those in `ca_files`; empty if there are none.
/// uv takes a single file in place of its own roots, so several are joined into a new one in `folder`.
std::string make_ca_bundle(const Strings& ca_files, const std::string& folder);

} // namespace envpack
