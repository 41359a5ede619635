#pragma once

#include <cstdint>
#include <optional>
#include <string>

/// What the operating system tells of this machine and this process.
namespace envpack::system_info {

/// As `uname -m` and `uname -r` print them.
std::string machine();
std::string kernel_release();
uint64_t process_id();
/// The cores that this process may use.
unsigned available_cores();
/// The memory that is free for new programs, within the container's limit if there is one, in bytes.
uint64_t usable_memory();
/// The lower of `ulimit -v` and `ulimit -d`, in bytes. Nothing if neither is set.
std::optional<uint64_t> memory_limit();
/// `ulimit -n`
std::optional<uint64_t> open_file_limit();
bool standard_error_is_terminal();

} // namespace envpack::system_info
