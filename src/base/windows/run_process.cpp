// The part of process.hpp that starts programs.
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "base/windows/child.hpp"

#include <future>

namespace envpack {
namespace {

struct Pipe {
    Pipe() {
        HANDLE reading = nullptr;
        HANDLE writing = nullptr;
        if (CreatePipe(&reading, &writing, nullptr, static_cast<DWORD>(mib)) == 0) {
            win32::fail("create", "a pipe");
        }
        read_end = win32::own(reading, "a pipe");
        write_end = win32::own(writing, "a pipe");
    }
    File read_end;
    File write_end;
};

/// Takes only what is there, since a daemon that the child has left may keep the pipe open for ever. Returns
/// whether there was anything.
bool collect(const Pipe& pipe, Stream stream, const Command& command, std::string& text) {
    constexpr size_t max_output = 256 * mib; // a program may never stop printing
    DWORD waiting = 0;
    if (PeekNamedPipe(win32::handle_of(pipe.read_end), nullptr, 0, nullptr, &waiting, nullptr) == 0 ||
        waiting == 0) {
        return false;
    }
    std::string piece(waiting, '\0');
    piece.resize(pipe.read_end.read_next(piece));
    if (text.size() > max_output) {
        text.erase(0, max_output / 2);
    }
    text += piece;
    if (command.watcher) {
        command.watcher(stream, piece);
    }
    return true;
}

/// It closes the pipe. The write fails once the child has ended, which is no error.
void feed(const File pipe, std::string_view input) {
    DWORD count = 0;
    if (!input.empty()) {
        WriteFile(win32::handle_of(pipe), input.data(), static_cast<DWORD>(input.size()), &count, nullptr);
    }
}

} // namespace

bool ProcessResult::met_illegal_instruction() const {
    return static_cast<DWORD>(status) == STATUS_ILLEGAL_INSTRUCTION;
}

bool ProcessResult::lacked_a_dll() const {
    return static_cast<DWORD>(status) == STATUS_DLL_NOT_FOUND;
}

std::string ProcessResult::ending() const {
    if (timed_out) {
        return "did not finish in time";
    }
    if (lacked_a_dll()) {
        return "could not start, because a DLL that it needs is missing";
    }
    if (status < 0) {
        return fmt::format("crashed with status 0x{:08X}", static_cast<DWORD>(status));
    }
    return fmt::format("exited with {}", status);
}

ProcessResult run_process(const Command& command) {
    constexpr DWORD pause = 10; // in milliseconds
    using Clock = std::chrono::steady_clock;
    report_command(command);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); // or a crash would wait for a click
    Pipe in;
    const Pipe out;
    const Pipe err;
    std::future<void> feeding; // it outlives the child, whose end stops it
    const win32::Child child(
        command,
        {win32::handle_of(in.read_end), win32::handle_of(out.write_end), win32::handle_of(err.write_end)},
        CREATE_NEW_PROCESS_GROUP);
    in.read_end.close();
    feeding = std::async(std::launch::async, feed, std::move(in.write_end), std::string_view(command.input));

    const auto deadline =
        command.timeout.count() == 0 ? Clock::time_point::max() : Clock::now() + command.timeout;
    ProcessResult result;
    std::optional<DWORD> status;
    bool has_printed = false;
    while (!status && !result.timed_out && !interrupted()) {
        status = child.wait(has_printed ? 0 : pause);
        has_printed = collect(out, Stream::out, command, result.out);
        has_printed = collect(err, Stream::err, command, result.err) || has_printed;
        result.timed_out = !status && Clock::now() > deadline;
    }
    if (status) {
        child.release();
    } else {
        child.kill_all();
    }
    throw_if_interrupted();
    result.status = static_cast<int>(status.value_or(0));
    return result;
}

// Ctrl-C reaches the program too, since they share a console.
void replace_process(const Command& command) {
    const win32::Child child(
        command,
        {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)}, 0);
    const DWORD status = child.wait(INFINITE).value_or(1);
    child.release();
    ExitProcess(status);
}

} // namespace envpack
