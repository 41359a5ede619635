#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// envpack's own manifest; docs/manifest.md describes it.
void read_envpack_yaml(const Yaml& root, Manifest& manifest);

/// conda's environment.yml.
void read_environment_yaml(const Yaml& root, Manifest& manifest);

/// From "3.10", or from a range such as ">=3.9,<3.12".
MatchSpec python_spec(std::string_view version, const std::string& origin);

} // namespace envpack
