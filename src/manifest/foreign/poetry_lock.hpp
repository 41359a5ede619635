#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// poetry.lock, in the versions 1.0 to 2.1 of its format, with the project of `pyproject` itself.
ForeignLock read_poetry_lock(const Yaml& root, const Yaml& pyproject, const ProjectSource& source,
                             const Platform& platform);

/// The lock has no URL for a file, only the index that has it.
std::vector<MirrorList> poetry_indexes(const Yaml& root, const std::string& folder);

/// The names that a pyproject.toml asks for in Poetry's own tables.
Strings poetry_requests(const Yaml& pyproject, const ProjectSource& source);

} // namespace envpack
