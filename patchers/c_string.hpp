#pragma once

#include "patchers/site.hpp"

namespace envpack {

/// UTF-8 as little-endian code units of `width` bytes.
std::string widen(std::string_view text, unsigned width);

/// The longest prefix, in bytes, that always fits in the site.
size_t c_string_room(const Site& site, std::string_view placeholder);

/// The site's string with every placeholder replaced, padded at its end to the same length. If the prefix
/// does not fit, which preflight refuses unless the user allows it, the string stays as it is.
std::string patch_c_string(const Site& site, std::string_view placeholder, std::string_view prefix);

} // namespace envpack
