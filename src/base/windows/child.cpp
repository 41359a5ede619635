#include "base/windows/child.hpp"

#include "base/path.hpp"
#include "base/windows_command_line.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// With /s, cmd takes all that is between the outer quotes as it is.
const Strings& cmd_options() {
    static const Strings options{"/d", "/v:off", "/s", "/c"};
    return options;
}

std::string program_of(const Command& command) {
    const std::string& name = command.arguments.at(0);
    const auto search_path = command.environment.find("PATH");
    const auto found =
        find_program(name, search_path == command.environment.end() ? "" : search_path->second);
    if (!found) {
        throw Error(Exit::failure, fmt::format("cannot run {}: there is no such program", name),
                    "check the name");
    }
    return *found;
}

std::string line_for_script(const Strings& arguments) {
    Strings line;
    for (const auto& argument : arguments) {
        const std::optional<std::string> word = quote_for_cmd(argument);
        if (!word) {
            throw Error(
                Exit::usage,
                fmt::format("cannot give '{}' to {}: cmd would not keep it as text", argument, arguments[0]),
                "a batch file takes no argument with %, !, a quote or a line break; start the program "
                "itself");
        }
        line.push_back(*word);
    }
    return join(line, " ");
}

/// The first is the program's full path, and a batch file's is that of cmd.
Strings resolved_arguments(const Command& command) {
    Strings arguments = command.arguments;
    arguments[0] = path::to_native(program_of(command));
    const std::string program = lower(arguments[0]);
    if (program.ends_with(".bat") || program.ends_with(".cmd")) {
        return shell_words(line_for_script(arguments));
    }
    return arguments;
}

std::wstring command_line_of(const Strings& arguments) {
    Strings line;
    for (const auto& argument : arguments) {
        line.push_back(quote_for_windows(argument));
    }
    const bool is_for_cmd = lower(arguments[0]).ends_with("\\cmd.exe") && arguments.size() > 3 &&
                            arguments[arguments.size() - 3] == "/s" &&
                            arguments[arguments.size() - 2] == "/c";
    if (is_for_cmd) {
        line.back() = '"' + arguments.back() + '"';
    }
    return win32::wide(join(line, " "));
}

std::wstring environment_block(Variables variables) {
    variables.try_emplace("SYSTEMROOT", variable("SYSTEMROOT")); // little starts without it
    std::string block;
    for (const auto& [name, value] : variables) {
        block += fmt::format("{}={}{}", name, value, nul);
    }
    return win32::wide(block);
}

/// Names the handles that a child inherits, since other threads start programs at the same time.
class InheritedHandles {
public:
    explicit InheritedHandles(const std::array<HANDLE, 3>& streams) {
        for (HANDLE stream : streams) {
            const bool is_new = std::ranges::count(m_handles, stream) == 0;
            if (is_new && SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0) {
                m_handles.push_back(stream);
            }
        }
        SIZE_T size = 0;
        InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
        m_memory.resize(size);
        InitializeProcThreadAttributeList(list(), 1, 0, &size);
        UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  static_cast<void*>(m_handles.data()), m_handles.size() * sizeof(HANDLE),
                                  nullptr, nullptr);
    }
    InheritedHandles(const InheritedHandles&) = delete;
    InheritedHandles& operator=(const InheritedHandles&) = delete;
    ~InheritedHandles() { DeleteProcThreadAttributeList(list()); }

    LPPROC_THREAD_ATTRIBUTE_LIST list() {
        return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(m_memory.data());
    }

private:
    std::vector<HANDLE> m_handles;
    std::vector<char> m_memory;
};

void limit_job(const File& job, DWORD flags) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    SetInformationJobObject(win32::handle_of(job), JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

} // namespace

Strings shell_words(const std::string& command_line) {
    const std::wstring folder =
        win32::text_from([](wchar_t* buffer, DWORD size) { return GetSystemDirectoryW(buffer, size); });
    Strings arguments{win32::narrow(folder) + "\\cmd.exe"};
    append(arguments, cmd_options());
    arguments.push_back(command_line);
    return arguments;
}

win32::Child::Child(const Command& command, const std::array<HANDLE, 3>& streams, DWORD flags)
    : m_job(own(CreateJobObjectW(nullptr, nullptr), "a job")) {
    const Strings arguments = resolved_arguments(command);
    const std::wstring program = wide(arguments[0]);
    const std::wstring folder = wide_path(command.folder.empty() ? "." : command.folder);
    std::wstring line = command_line_of(arguments);
    std::wstring environment = environment_block(command.environment);
    InheritedHandles inherited(streams);
    STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof startup,
                                           .dwFlags = STARTF_USESTDHANDLES,
                                           .hStdInput = streams[0],
                                           .hStdOutput = streams[1],
                                           .hStdError = streams[2]},
                           .lpAttributeList = inherited.list()};
    PROCESS_INFORMATION started{};
    flags |= CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    const auto start = [&] {
        return CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, environment.data(),
                              folder.c_str(), &startup.StartupInfo, &started) != 0;
    };
    if (!patiently(start)) {
        fail("run", arguments[0]);
    }
    m_process = own(started.hProcess, arguments[0]);
    const File thread = own(started.hThread, arguments[0]);
    limit_job(m_job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    AssignProcessToJobObject(handle_of(m_job), started.hProcess);
    ResumeThread(started.hThread);
}

std::optional<DWORD> win32::Child::wait(DWORD milliseconds) const {
    DWORD status = 0;
    if (WaitForSingleObject(handle_of(m_process), milliseconds) == WAIT_TIMEOUT) {
        return std::nullopt;
    }
    GetExitCodeProcess(handle_of(m_process), &status);
    return status;
}

// A process that is stuck in a broken driver cannot be killed, so the wait has a bound.
void win32::Child::kill_all() const {
    constexpr DWORD patience = 2000;
    TerminateJobObject(handle_of(m_job), 1);
    TerminateProcess(handle_of(m_process), 1);
    wait(patience);
}

void win32::Child::release() const {
    limit_job(m_job, 0);
}

} // namespace envpack
