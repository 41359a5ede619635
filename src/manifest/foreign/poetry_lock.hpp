#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// poetry.lock, in the versions 1.0 to 2.1 of its format, with the project of `pyproject` itself.
ForeignLock read_poetry_lock(const Yaml& root, const Yaml& pyproject, const ProjectSource& source,
                             const Platform& platform);

/// The lock has no URL for a file, only the index that has it.
std::vector<MirrorList> poetry_indexes(const Yaml& root, const std::string& folder);

/// What a pyproject.toml always asks for in Poetry's own tables, without versions.
std::vector<Requirement> poetry_requirements(const Yaml& pyproject, const ProjectSource& source);

} // namespace envpack
