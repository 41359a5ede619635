#pragma once

#include "manifest/manifest.hpp"

/// What `conda list --export` prints: a line NAME=VERSION=BUILD for each package (CEP 23).
namespace envpack {

bool is_conda_list(std::string_view text);

/// The list names no channel and no hash, so its packages are looked up in the configured channels. Those
/// that pip installed are taken from the index, without any dependency that the list lacks.
void read_conda_list(const std::string& text, const std::string& file, Manifest& manifest);

} // namespace envpack
