#pragma once

#include "manifest/manifest.hpp"

/// What to tell the user when micromamba finds no solution.
namespace envpack {

/// micromamba's explanation, without its deeper branches if it would not fit on a screen.
std::string short_conda_conflict(const std::string& explanation);

/// What would settle the conflict, one remedy to a line.
std::string conda_conflict_hint(const Manifest& manifest, const std::string& explanation);

} // namespace envpack
