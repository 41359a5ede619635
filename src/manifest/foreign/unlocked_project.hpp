#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// Adds a project that has no lock to the manifest, to be resolved like any other requirements.
void add_unlocked_project(const Yaml& root, const ProjectSource& source, Manifest& manifest);

} // namespace envpack
