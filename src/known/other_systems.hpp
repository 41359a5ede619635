#pragma once

#include <string_view>

/// The packages that only one operating system has, and that an export from another often lists.
namespace envpack {

/// Both give "Windows" or "macOS", and are empty for any other package.
std::string_view only_system_of_conda_package(std::string_view name);
std::string_view only_system_of_wheel(std::string_view name);

/// Whether a conda package or a wheel has no build for Windows.
bool is_only_for_linux(std::string_view name);

/// Whether it is one of Python's own modules, which Python for Windows lacks.
bool is_module_of_unix(std::string_view module);
/// The package that gives Windows another such module. Empty if none does.
std::string_view windows_stand_in_for(std::string_view module);

/// Whether such a conda package proves where an export was made. Some, such as pywin32, have an empty build
/// for Linux.
bool is_on_no_other_system(std::string_view conda_package);

} // namespace envpack
