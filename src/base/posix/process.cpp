#include "base/process.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/wait.h>
#include <unistd.h>

namespace envpack {
namespace {

using Clock = std::chrono::steady_clock;

/// A command as `execve` takes it.
struct Invocation {
    explicit Invocation(const Command& command) : words(command.arguments) {
        const auto search = command.environment.find("PATH");
        const auto found =
            find_program(words.at(0), search == command.environment.end() ? "/usr/bin:/bin" : search->second);
        if (!found) {
            throw Error(Exit::failure, fmt::format("cannot run {}: there is no such program", words[0]),
                        "check the name, and that the file is executable");
        }
        program = *found;
        for (const auto& [name, value] : command.environment) {
            assignments.push_back(fmt::format("{}={}", name, value));
        }
        arguments = pointers(words);
        environment = pointers(assignments);
    }

    static std::vector<char*> pointers(Strings& strings) {
        std::vector<char*> result;
        for (auto& string : strings) {
            result.push_back(string.data());
        }
        result.push_back(nullptr);
        return result;
    }

    std::string program;
    Strings words;
    Strings assignments;
    std::vector<char*> arguments;
    std::vector<char*> environment;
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

/// The child's half of `spawn`. It shares our memory, so it makes nothing but system calls.
[[noreturn]] void become(const Command& command, const Invocation& invocation,
                         const std::array<File, 3>& streams, int failure) {
    bool ready = setpgid(0, 0) == 0 && (command.folder.empty() || chdir(command.folder.c_str()) == 0);
    for (int i = 0; i < 3; ++i) {
        ready = ready && dup2(streams[i].descriptor(), i) == i && fcntl(i, F_SETFD, 0) == 0;
    }
    if (const int persona = command.fixed_addresses ? personality(0xffffffff) : -1; persona != -1) {
        personality(static_cast<unsigned>(persona) | ADDR_NO_RANDOMIZE);
    }
    if (ready) {
        execve(invocation.program.c_str(), invocation.arguments.data(), invocation.environment.data());
    }
    _exit(write(failure, &errno, sizeof errno) > 0 ? 127 : 126);
}

/// glibc 2.17's `posix_spawn` can neither change the folder nor tell why a program did not start.
[[gnu::noinline]] pid_t start(const Command& command, const Invocation& invocation,
                              const std::array<File, 3>& streams, int failure) {
    const pid_t child = vfork(); // NOLINT(bugprone-unsafe-functions)
    if (child == 0) {
        become(command, invocation, streams, failure);
    }
    return child;
}

pid_t spawn(const Command& command, const std::array<File, 3>& streams) {
    const Invocation invocation(command);
    const Pipe failure;
    const pid_t child = start(command, invocation, streams, failure.write_end.descriptor());
    if (child < 0) {
        throw system_error("run", invocation.program);
    }
    pollfd written{failure.read_end.descriptor(), POLLIN, 0}; // vfork returns once the child is past its exec
    if (std::string cause(sizeof errno, '\0');
        poll(&written, 1, 0) > 0 && failure.read_end.read_next(cause) > 0) {
        waitpid(child, nullptr, 0);
        throw system_error("run", invocation.program, load<int>(cause));
    }
    return child;
}

/// Our ends of a child's three streams.
class Streams {
public:
    Streams(std::array<File, 3> ends, std::string_view input) : m_ends(std::move(ends)), m_input(input) {
        for (const File& end : m_ends) {
            fcntl(end.descriptor(), F_SETFL, O_NONBLOCK);
        }
    }

    /// Moves the bytes that are ready, waiting up to `milliseconds` for some. False if none were.
    bool pump(ProcessResult& outcome, int milliseconds) {
        if (m_input.empty()) {
            m_ends[0] = {};
        }
        std::array<pollfd, 3> waits{{{m_ends[0].descriptor(), POLLOUT, 0},
                                     {m_ends[1].descriptor(), POLLIN, 0},
                                     {m_ends[2].descriptor(), POLLIN, 0}}};
        const bool closed = waits[1].fd < 0 && waits[2].fd < 0; // the child is about to end
        if (poll(waits.data(), waits.size(), closed ? std::min(milliseconds, 1) : milliseconds) <= 0) {
            return false;
        }
        if (waits[0].revents != 0) {
            const ssize_t count = write(waits[0].fd, m_input.data(), m_input.size());
            m_input.remove_prefix(count >= 0       ? static_cast<size_t>(count)
                                  : errno == EPIPE ? m_input.size()
                                                   : 0);
        }
        collect(waits[1], m_ends[1], outcome.out);
        collect(waits[2], m_ends[2], outcome.err);
        return true;
    }

private:
    static void collect(const pollfd& wait, File& end, std::string& text) {
        if (wait.revents == 0) {
            return;
        }
        std::array<char, 64 * kib> buffer;
        const ssize_t count = read(wait.fd, buffer.data(), buffer.size());
        if (count > 0) {
            if (text.size() > 256 * mib) { // a program that never stops printing
                text.erase(0, 128 * mib);
            }
            text.append(buffer.data(), static_cast<size_t>(count));
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            end = {};
        }
    }

    std::array<File, 3> m_ends;
    std::string_view m_input;
};

/// A process that is stuck in a broken driver cannot be killed, so the wait has a bound.
void kill_group(pid_t child) {
    kill(-child, SIGKILL);
    for (int tries = 0; tries < 200 && waitpid(child, nullptr, WNOHANG) == 0; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace

Variables current_variables() {
    Variables result;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        result.emplace(before(*entry, "="), after(*entry, "="));
    }
    return result;
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
    for (const auto& folder : contains(name, "/") ? Strings{""} : words(search_path, ":")) {
        if (const std::string candidate = path::join(folder, name); fs::is_program(candidate)) {
            return fs::absolute(candidate);
        }
    }
    return std::nullopt;
}

std::string process_identity() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return fmt::format("{} on {}", getpid(), host.data());
}

Liveness liveness_of(std::string_view identity) {
    const auto process = static_cast<pid_t>(parse_number(before(identity, " ")).value_or(0));
    if (process <= 0) {
        return Liveness::dead;
    }
    if (after(identity, " ") != after(process_identity(), " ")) {
        return Liveness::on_another_host;
    }
    const bool exists = kill(process, 0) == 0 || errno == EPERM;
    return exists ? Liveness::alive : Liveness::dead;
}

bool ProcessResult::met_illegal_instruction() const {
    return signal == SIGILL;
}

std::string ProcessResult::ending() const {
    if (timed_out) {
        return "did not finish in time";
    }
    return signal != 0 ? fmt::format("was killed by signal {} ({})", signal, strsignal(signal))
                       : fmt::format("exited with {}", status);
}

std::string ProcessResult::summary(size_t lines) const {
    return ending() + indented(last_lines(out + "\n" + err, lines));
}

ProcessResult run_process(const Command& command) {
    Strings shown = command.arguments;
    std::erase_if(shown, [](const auto& word) { return contains(word, "\n"); }); // inline scripts
    report::detail("Running " + join(shown, " "));
    Pipe in;
    Pipe out;
    Pipe err;
    const pid_t child =
        spawn(command, {std::move(in.read_end), std::move(out.write_end), std::move(err.write_end)});
    Streams streams({std::move(in.write_end), std::move(out.read_end), std::move(err.read_end)},
                    command.input);
    const auto deadline =
        command.timeout.count() == 0 ? Clock::time_point::max() : Clock::now() + command.timeout;
    ProcessResult outcome;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        outcome.timed_out = Clock::now() > deadline;
        if (outcome.timed_out || interrupted()) {
            kill_group(child);
            break;
        }
        streams.pump(outcome, 50);
    }
    throw_if_interrupted();
    // What the pipes still hold. A daemon that the child left may keep them open for ever.
    for (int reads = 0; reads < 64 && streams.pump(outcome, 0); ++reads) {
    }
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return outcome;
}

void replace_process(const Command& command) {
    const Invocation invocation(command);
    execve(invocation.program.c_str(), invocation.arguments.data(), invocation.environment.data());
    throw system_error("run", invocation.program);
}

} // namespace envpack
