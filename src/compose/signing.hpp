#pragma once

#include "bundle/signature.hpp"

namespace envpack {

/// Replaces an earlier signature by the same key.
Signature add_signature(Seal& seal, const std::string& key_file);

} // namespace envpack
