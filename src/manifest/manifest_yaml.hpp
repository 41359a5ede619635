#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

namespace envpack {

/// envpack's own manifest; docs/manifest.md describes it.
void read_envpack_yaml(const Yaml& root, Manifest& manifest);

/// An environment.yml has these two keys as well.
void read_channels(const Yaml& list, Manifest& manifest);
void read_variables(const Yaml& mapping, Manifest& manifest);

/// Refuses all but a day such as "2023-03-01".
std::string checked_day(std::string_view text, const std::string& origin);

/// From "3.10", or from a range such as ">=3.9,<3.12".
MatchSpec python_spec(std::string_view version, const std::string& origin);

} // namespace envpack
