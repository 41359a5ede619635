#pragma once

#include <string>
#include <string_view>

/// Windows' rules for paths, from Microsoft's "Naming Files, Paths, and Namespaces".
namespace envpack {

/// Unless a setting lifts it, no program opens a longer path. The limit of 260 counts the final NUL.
constexpr size_t longest_windows_path = 259;

/// In UTF-16 units, which is how Windows counts.
size_t windows_length(std::string_view path);

/// Why Windows cannot have this relative path, as the end of a sentence about it. Empty if it can.
std::string windows_objection_to(std::string_view path);

} // namespace envpack
