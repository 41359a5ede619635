#pragma once

#include "base/text.hpp"
#include "base/variables.hpp"

#include <chrono>
#include <functional>

namespace envpack {

/// On Windows, where their case does not count, the names are in upper case.
Variables current_variables();
/// Empty if it is not set.
std::string variable(const char* name);
/// Looks in `search_path` unless `name` has a slash.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path);

/// The words of this process's command line, as UTF-8, without the program's name.
Strings own_arguments(int count, char** arguments);

/// Names this process as "PID on HOST", which `liveness_of` reads back.
std::string process_identity();
enum class Liveness { dead, alive, on_another_host };
Liveness liveness_of(std::string_view identity);

enum class Stream { out, err };
/// Writes UTF-8 to this process's own stream. False, with errno set, if it did not arrive.
bool write_to(Stream stream, std::string_view text);
/// Is given a program's output as it arrives.
using OutputWatcher = std::function<void(Stream, std::string_view)>;

struct Command {
    Strings arguments; ///< the first is looked up on the PATH of `environment`
    Variables environment = current_variables();
    std::string folder = {};
    std::string input = {};
    std::chrono::seconds timeout{0}; ///< 0: none
    bool fixed_addresses = false;    ///< turns address randomisation off, where that is allowed
    OutputWatcher watcher = {};
};

struct ProcessResult {
    int status = 0;
    int signal = 0;
    bool timed_out = false;
    bool wanted_terminal = false; ///< it was killed, because it waited for an answer from the user
    std::string out;
    std::string err;

    bool ok() const { return status == 0 && signal == 0 && !timed_out && !wanted_terminal; }
    bool met_illegal_instruction() const;
    /// Windows tells it by the status alone, and names no DLL.
    bool lacked_a_dll() const;
    /// "exited with 3", "was killed by signal 11 (Segmentation fault)" or "did not finish in time".
    std::string ending() const;
    /// The last lines that it printed, where a crash leaves its cause.
    std::string last_output(size_t lines) const;
    /// The ending and the last lines printed, for a message.
    std::string summary(size_t lines = 20) const;
};

/// Runs a program to its end. A timeout, an interrupt or the death of this process kills it, with all that
/// it started in its process group. What it leaves running when it ends by itself is left alone.
ProcessResult run_process(const Command& command);
/// For --verbose.
void report_command(const Command& command);
/// The arguments that have the system's own shell run `command_line`.
Strings shell_words(const std::string& command_line);
/// Replaces this process with the program, as `exec` does. Windows cannot, so there it waits, and exits with
/// the program's status.
[[noreturn]] void replace_process(const Command& command);

} // namespace envpack
