#pragma once

#include "base/text.hpp"

/// What Windows has, and what libraries are called there.
namespace envpack::windows {

/// Whether a file's name is that of a DLL or of an extension module.
bool is_library(std::string_view name);

/// The name that the same library has on Linux, by which the other tables know it: "libcudnn.so.8" for
/// cudnn64_8.dll. Any other file's name stays as it is.
std::string linux_name(std::string_view name);

/// Whether every Windows 10 has it. `name` is in lower case.
bool is_system_library(std::string_view name);

/// Whether a binary in the prefix is a package's test, or one of Python's own for profiling.
bool is_for_developers(std::string_view path);

/// The package on conda-forge that has it. Empty if none is known.
std::string_view package_of_library(std::string_view name);

/// The oldest driver for Windows that runs this CUDA. Empty for one that is newer than all that envpack
/// knows.
std::string oldest_driver_for(std::string_view cuda);

/// "456.71", from the version of one of the driver's files, such as 27.21.14.5671.
std::string driver_of_file_version(std::string_view version);

/// A hint that was written for Linux, with Windows' own tools and variables in it.
std::string reworded(std::string hint);

} // namespace envpack::windows
