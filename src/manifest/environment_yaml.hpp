#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// Adds conda's environment.yml (CEP 24) to the manifest, with its selectors read for the target.
void read_environment_yaml(const std::string& text, const std::string& file, Manifest& manifest);

} // namespace envpack
