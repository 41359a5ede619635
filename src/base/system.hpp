#pragma once

#include <string>

/// What the operating system tells of this machine and this process.
namespace envpack::system_info {

/// As `uname -m` and `uname -r` print them.
std::string machine();
std::string kernel_release();
/// The cores that this process may use.
unsigned available_cores();
bool standard_error_is_terminal();

} // namespace envpack::system_info
