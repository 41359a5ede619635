#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// Adds a pip requirements file, with those that it includes, to the manifest.
void read_requirements_file(const std::string& file, Manifest& manifest);

/// The same for one line of such a file that stands in the manifest itself.
void read_requirements_line(std::string_view line, const std::string& origin, Manifest& manifest);

} // namespace envpack
