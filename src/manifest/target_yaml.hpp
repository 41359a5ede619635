#pragma once

#include "manifest/yaml.hpp"
#include "platform/target.hpp"

namespace envpack {

/// A manifest's `target`. Its own keys beat those of its `host` file.
Target read_target(const Yaml& section, const std::string& folder);

/// What `envpack probe` printed on the server.
Target read_host_file(const std::string& file);

/// Applies --platform. Refuses one that a probed server is not of.
void choose_platform(const std::string& name, Target& target);

} // namespace envpack
