#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// Poetry's tables of dependencies in a pyproject.toml: the main one, and those of the selected groups.
std::vector<Yaml> poetry_tables(const Yaml& pyproject, const ProjectSource& source);

/// Before version 2.1, a lock has the packages of every group and platform, and does not say which are whose.
/// This follows the dependencies from the project's own, and returns the packages that it reaches.
std::vector<Yaml> walk_poetry_lock(const std::vector<Yaml>& packages, const Yaml& pyproject,
                                   const ProjectSource& source, const MarkerEnvironment& environment);

} // namespace envpack
