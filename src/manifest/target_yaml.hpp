#pragma once

#include "manifest/yaml.hpp"
#include "platform/target.hpp"

namespace envpack {

/// A manifest's `target`. Its own keys beat those of its `host` file.
Target read_target(const Yaml& section, const std::string& folder);

/// What `envpack probe` printed on the server.
Target read_host_file(const std::string& file);

} // namespace envpack
