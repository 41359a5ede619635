#pragma once

#include <string_view>

namespace envpack {

/// The bytes of a file that the build has linked into the programs (cmake/Embed.cmake), by its name without
/// folders. Throws `std::out_of_range` for any other name.
std::string_view embedded_file(std::string_view name);

} // namespace envpack
