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
/// The lines of an entry_points.txt under one heading, such as [console_scripts].
Strings entry_points_in(std::string_view text, std::string_view group);

/// A distribution's license for the index. It is cut short, since some put the whole text in that field.
std::string short_license(const Distribution& distribution);

} // namespace envpack
