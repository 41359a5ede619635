#pragma once

#include "bundle/index.hpp"

/// What an existing environment tells of itself, apart from its packages.
namespace envpack {

bool is_conda_prefix(const std::string& root);

/// Whether `path` is in a folder where conda's base environment keeps its downloads or other environments.
bool is_in_conda_storage(std::string_view path);

/// The Python that `root` has. Nothing if it has none.
std::optional<Python> find_python(const std::string& root);

/// What `conda env config vars` has set.
Variables conda_variables(const std::string& root);

} // namespace envpack
