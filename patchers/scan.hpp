#pragma once

#include "patchers/site.hpp"

/// Finds patch sites. This happens when a layer is made, so that an install never searches.
namespace envpack {

/// `name` tells Python and JSON from other text.
Patches scan_text(const ByteSource& file, std::string_view name, const std::string& placeholder);
Patches scan_binary(const ByteSource& file, const std::string& placeholder);
/// A first line of `#!python`, which a wheel's scripts have.
Patches scan_wheel_script(const ByteSource& file);

} // namespace envpack
