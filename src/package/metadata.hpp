#pragma once

#include "package/layer.hpp"

/// The metadata of Python distributions.
namespace envpack {

/// PEP 503: "Typing_Extensions" gives "typing-extensions".
std::string normal_name(std::string_view name);

/// Whether `path` is the METADATA or PKG-INFO of a distribution directly in a site-packages folder.
bool is_installed_metadata(std::string_view path);
Distribution parse_metadata(std::string_view text);
/// The value of a "Key: value" header, as METADATA and WHEEL have them.
std::string header_value(std::string_view text, std::string_view key);
/// The lines under [console_scripts] and [gui_scripts] of an entry_points.txt.
Strings parse_scripts(std::string_view text);

/// A distribution's license for the index. It is cut short, since some put the whole text in that field.
std::string short_license(const Distribution& distribution);

} // namespace envpack
