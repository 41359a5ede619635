#pragma once

#include <string_view>

/// The packages that have no build for Linux, and that an export from a desktop often lists.
namespace envpack {

/// Both give "Windows" or "macOS", and are empty for any other package.
std::string_view only_system_of_conda_package(std::string_view name);
std::string_view only_system_of_wheel(std::string_view name);

} // namespace envpack
