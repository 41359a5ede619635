#include "base/process.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"
#include "base/lifeline.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/wait.h>
#include <unistd.h>

namespace envpack {
namespace {

using Clock = std::chrono::steady_clock;

std::string program_of(const Command& command) {
    const std::string& name = command.arguments.at(0);
    std::string_view search_path = "/usr/bin:/bin";
    const auto given = command.environment.find("PATH");
    if (given != command.environment.end()) {
        search_path = given->second;
    }
    const auto found = find_program(name, search_path);
    if (!found) {
        throw Error(Exit::failure, fmt::format("cannot run {}: there is no such program", name),
                    "check the name, and that the file is executable");
    }
    return *found;
}

std::vector<char*> null_terminated(Strings& strings) {
    std::vector<char*> pointers;
    for (auto& string : strings) {
        pointers.push_back(string.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

/// A command as `execve` takes it.
class Invocation {
public:
    explicit Invocation(const Command& command)
        : m_program(program_of(command)), m_arguments(command.arguments) {
        for (const auto& [name, value] : command.environment) {
            m_assignments.push_back(fmt::format("{}={}", name, value));
        }
        m_argv = null_terminated(m_arguments);
        m_envp = null_terminated(m_assignments);
    }

    const std::string& program() const { return m_program; }
    /// Returns only if it fails.
    void exec() const { execve(m_program.c_str(), m_argv.data(), m_envp.data()); }

private:
    std::string m_program;
    Strings m_arguments;
    Strings m_assignments;
    std::vector<char*> m_argv;
    std::vector<char*> m_envp;
};

struct Pipe {
    Pipe() {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) {
            throw system_error("create", "a pipe");
        }
        read_end = File(ends[0], "a pipe");
        write_end = File(ends[1], "a pipe");
    }
    File read_end;
    File write_end;
};

/// One side's ends of the pipes for a child's standard streams.
struct PipeEnds {
    File in;
    File out;
    File err;
};

// The next four functions run in the child. It shares our memory, so they make nothing but system calls.

/// `dup2` leaves close-on-exec set if the descriptor has that number already, so `fcntl` clears it.
bool redirect(const File& end, int stream) {
    return dup2(end.descriptor(), stream) == stream && fcntl(stream, F_SETFD, 0) == 0;
}

/// False, with errno set, if a step fails.
bool prepare_child(const Command& command, const PipeEnds& ends, const Lifeline& lifeline) {
    if (setpgid(0, 0) != 0) {
        return false;
    }
    lifeline.tie_own_group();
    if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) {
        return false;
    }
    return redirect(ends.in, STDIN_FILENO) && redirect(ends.out, STDOUT_FILENO) &&
           redirect(ends.err, STDERR_FILENO);
}

void turn_off_address_randomisation() {
    constexpr unsigned only_query = 0xffffffff;
    const int persona = personality(only_query);
    if (persona != -1) {
        personality(static_cast<unsigned>(persona) | ADDR_NO_RANDOMIZE);
    }
}

/// If the program does not start, errno goes to the descriptor `failure`.
[[noreturn]] void run_child(const Command& command, const Invocation& invocation, const PipeEnds& ends,
                            const Lifeline& lifeline, int failure) {
    const bool is_ready = prepare_child(command, ends, lifeline);
    if (command.fixed_addresses) {
        turn_off_address_randomisation();
    }
    if (is_ready) {
        invocation.exec();
    }
    const bool is_reported = write(failure, &errno, sizeof errno) > 0;
    _exit(is_reported ? 127 : 126); // the shells' codes for a command that did not start
}

/// glibc 2.17's `posix_spawn` can neither change the folder nor tell why a program did not start.
[[gnu::noinline]] pid_t fork_child(const Command& command, const Invocation& invocation, const PipeEnds& ends,
                                   const Lifeline& lifeline, int failure) {
    const pid_t child = vfork(); // NOLINT(bugprone-unsafe-functions)
    if (child == 0) {
        run_child(command, invocation, ends, lifeline, failure);
    }
    return child;
}

/// The errno of a child that did not start. `vfork` returns once the child is past its exec, so there is no
/// need to wait.
std::optional<int> read_start_failure(const File& pipe) {
    pollfd wait{.fd = pipe.descriptor(), .events = POLLIN};
    if (poll(&wait, 1, 0) <= 0) {
        return std::nullopt;
    }
    std::string cause(sizeof errno, '\0');
    if (pipe.read_next(cause) == 0) {
        return std::nullopt;
    }
    return load<int>(cause);
}

pid_t spawn(const Command& command, const PipeEnds& ends, const Lifeline& lifeline) {
    const Invocation invocation(command);
    const Pipe failure;
    const pid_t child = fork_child(command, invocation, ends, lifeline, failure.write_end.descriptor());
    if (child < 0) {
        throw system_error("run", invocation.program());
    }
    if (const auto cause = read_start_failure(failure.read_end)) {
        waitpid(child, nullptr, 0);
        throw system_error("run", invocation.program(), *cause);
    }
    return child;
}

/// Feeds a child its input, and collects its output.
class Streams {
public:
    Streams(PipeEnds ends, const Command& command)
        : m_ends(std::move(ends)), m_input(command.input), m_watcher(command.watcher) {
        for (const File* end : {&m_ends.in, &m_ends.out, &m_ends.err}) {
            fcntl(end->descriptor(), F_SETFL, O_NONBLOCK);
        }
    }

    /// Moves the bytes that are ready, waiting up to `milliseconds` for some. False if none were.
    bool pump(ProcessResult& result, int milliseconds) {
        if (m_input.empty()) {
            m_ends.in = File();
        }
        const bool is_about_to_end = m_ends.out.descriptor() < 0 && m_ends.err.descriptor() < 0;
        if (is_about_to_end) {
            milliseconds = std::min(milliseconds, 1);
        }
        std::array<pollfd, 3> waits{{{.fd = m_ends.in.descriptor(), .events = POLLOUT},
                                     {.fd = m_ends.out.descriptor(), .events = POLLIN},
                                     {.fd = m_ends.err.descriptor(), .events = POLLIN}}};
        if (poll(waits.data(), waits.size(), milliseconds) <= 0) {
            return false;
        }
        if (waits[STDIN_FILENO].revents != 0) {
            feed();
        }
        if (waits[STDOUT_FILENO].revents != 0) {
            collect(Stream::out, m_ends.out, result.out);
        }
        if (waits[STDERR_FILENO].revents != 0) {
            collect(Stream::err, m_ends.err, result.err);
        }
        return true;
    }

    /// Collects what the pipes still hold. This has a bound, since a daemon that the child left may keep them
    /// open for ever.
    void drain(ProcessResult& result) {
        constexpr int max_reads = 64;
        for (int reads = 0; reads < max_reads; ++reads) {
            if (!pump(result, 0)) {
                return;
            }
        }
    }

private:
    void feed() {
        const ssize_t count = write(m_ends.in.descriptor(), m_input.data(), m_input.size());
        if (count >= 0) {
            m_input.remove_prefix(static_cast<size_t>(count));
        } else if (errno == EPIPE) {
            m_input = {}; // the child wants no more
        }
    }

    void collect(Stream stream, File& end, std::string& text) const {
        constexpr size_t max_output = 256 * mib; // a program may never stop printing
        std::array<char, 64 * kib> buffer;
        const ssize_t count = read(end.descriptor(), buffer.data(), buffer.size());
        if (count > 0) {
            if (text.size() > max_output) {
                text.erase(0, max_output / 2);
            }
            const std::string_view piece(buffer.data(), static_cast<size_t>(count));
            text.append(piece);
            if (m_watcher) {
                m_watcher(stream, piece);
            }
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            end = File();
        }
    }

    PipeEnds m_ends;
    std::string_view m_input;
    OutputWatcher m_watcher;
};

/// A process that is stuck in a broken driver cannot be killed, so the wait has a bound.
void kill_group(pid_t child) {
    constexpr int max_tries = 200;
    constexpr std::chrono::milliseconds pause(10);
    kill(-child, SIGKILL);
    for (int tries = 0; tries < max_tries; ++tries) {
        if (waitpid(child, nullptr, WNOHANG) != 0) {
            return;
        }
        std::this_thread::sleep_for(pause);
    }
}

/// The child's group is in the background, so the kernel stops all of it if one member reads the terminal
/// or changes its settings. Nothing would ever wake it.
bool is_stopped_by_terminal(int status) {
    return WIFSTOPPED(status) && (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU);
}

ProcessResult wait_for_child(pid_t child, Streams& streams, std::chrono::seconds timeout) {
    constexpr int poll_milliseconds = 50;
    const auto deadline = timeout.count() == 0 ? Clock::time_point::max() : Clock::now() + timeout;
    ProcessResult result;
    int status = 0;
    while (true) {
        status = 0;
        const bool has_changed = waitpid(child, &status, WNOHANG | WUNTRACED) != 0;
        if (has_changed && !WIFSTOPPED(status)) {
            break;
        }
        result.wanted_terminal = is_stopped_by_terminal(status);
        result.timed_out = Clock::now() > deadline;
        if (result.wanted_terminal || result.timed_out || interrupted()) {
            kill_group(child);
            break;
        }
        streams.pump(result, poll_milliseconds);
    }
    throw_if_interrupted();
    streams.drain(result);
    if (WIFEXITED(status)) {
        result.status = WEXITSTATUS(status);
    } else if (WIFSIGNALED(status)) {
        result.signal = WTERMSIG(status);
    }
    return result;
}

} // namespace

bool ProcessResult::lacked_a_dll() const {
    return false;
}

bool ProcessResult::met_illegal_instruction() const {
    return signal == SIGILL;
}

std::string ProcessResult::ending() const {
    if (timed_out) {
        return "did not finish in time";
    }
    if (wanted_terminal) {
        return "asked a question at the terminal, which envpack does not pass on";
    }
    if (signal != 0) {
        return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
    }
    return fmt::format("exited with {}", status);
}

ProcessResult run_process(const Command& command) {
    report_command(command);
    const Lifeline lifeline;
    Pipe in;
    Pipe out;
    Pipe err;
    // The child's ends are a temporary, so our copies of them close as soon as it runs.
    const pid_t child = spawn(
        command,
        {.in = std::move(in.read_end), .out = std::move(out.write_end), .err = std::move(err.write_end)},
        lifeline);
    Streams streams(
        {.in = std::move(in.write_end), .out = std::move(out.read_end), .err = std::move(err.read_end)},
        command);
    return wait_for_child(child, streams, command.timeout);
}

Strings shell_words(const std::string& command_line) {
    return {"/bin/sh", "-c", command_line};
}

void replace_process(const Command& command) {
    const Invocation invocation(command);
    invocation.exec();
    throw system_error("run", invocation.program());
}

} // namespace envpack
