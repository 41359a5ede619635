// The part of process.hpp that starts no program: variables, the search for programs, and who is running.
#include "base/detached_task.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/temp_program.hpp"
#include "base/windows/win32.hpp"

#include <shellapi.h>

namespace envpack {

Variables current_variables() {
    const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                             FreeEnvironmentStringsW);
    Variables variables;
    for (const wchar_t* entry = block.get(); *entry != L'\0'; entry += std::wcslen(entry) + 1) {
        const std::string assignment = win32::narrow(entry);
        if (!assignment.starts_with('=')) { // cmd keeps each drive's folder under such a name
            variables.emplace(upper(before(assignment, "=")), after(assignment, "="));
        }
    }
    return variables;
}

std::string variable(const char* name) {
    const std::wstring wide_name = win32::wide(name);
    return win32::narrow(win32::text_from([&](wchar_t* buffer, DWORD size) {
        return GetEnvironmentVariableW(wide_name.c_str(), buffer, size);
    }));
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
    const std::string given = path::from_native(name);
    Strings folders{""}; // joined to this, a name stays as it is
    if (!contains(given, '/')) {
        folders = words(path::from_native(search_path), ";\"");
    }
    for (const auto& folder : folders) {
        for (const char* extension : {"", ".com", ".exe", ".bat", ".cmd"}) {
            const std::string candidate = path::join(folder, given) + extension;
            if (fs::is_program(candidate)) {
                return fs::absolute(candidate);
            }
        }
    }
    return std::nullopt;
}

// Those that `main` gets are in the system's code page, which lacks most of Unicode.
Strings own_arguments(int count, char** /*arguments*/) {
    const std::unique_ptr<wchar_t*, decltype(&LocalFree)> all(CommandLineToArgvW(GetCommandLineW(), &count),
                                                              LocalFree);
    Strings arguments;
    for (int i = 1; i < count; ++i) {
        arguments.push_back(win32::narrow(all.get()[i]));
    }
    return arguments;
}

bool write_to(Stream stream, std::string_view text) {
    HANDLE handle = GetStdHandle(stream == Stream::out ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    DWORD mode = 0;
    DWORD count = 0;
    BOOL has_arrived = FALSE;
    if (text.empty()) {
        return true;
    }
    if (GetConsoleMode(handle, &mode) != 0) {
        const std::wstring letters = win32::wide(text);
        has_arrived =
            WriteConsoleW(handle, letters.data(), static_cast<DWORD>(letters.size()), &count, nullptr);
    } else {
        has_arrived = WriteFile(handle, text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
    }
    if (has_arrived == FALSE) {
        errno = GetLastError() == ERROR_NO_DATA || GetLastError() == ERROR_BROKEN_PIPE ? EPIPE : EIO;
    }
    return has_arrived != FALSE;
}

std::string process_identity() {
    return fmt::format("{} on {}", GetCurrentProcessId(), variable("COMPUTERNAME"));
}

Liveness liveness_of(std::string_view identity) {
    const auto number = static_cast<DWORD>(parse_number(before(identity, " ")).value_or(0));
    if (number == 0) {
        return Liveness::dead;
    }
    if (after(identity, " ") != after(process_identity(), " ")) {
        return Liveness::on_another_host;
    }
    const File process = win32::own(OpenProcess(SYNCHRONIZE, FALSE, number), {});
    if (process.descriptor() == -1) {
        return GetLastError() == ERROR_ACCESS_DENIED ? Liveness::alive : Liveness::dead;
    }
    return WaitForSingleObject(win32::handle_of(process), 0) == WAIT_TIMEOUT ? Liveness::alive
                                                                             : Liveness::dead;
}

TempProgram::TempProgram(std::string_view bytes) {
    const std::wstring folder =
        win32::text_from([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); });
    m_folder = std::make_unique<fs::TempFolder>(fs::absolute(win32::narrow_path(folder)));
    m_path = *m_folder / "envpack-probe.exe";
    write_file(m_path, bytes, Executable::yes);
}

// Windows cannot copy a process, so no task ever starts.
std::optional<DetachedTask> DetachedTask::start(const std::function<int()>& /*work*/,
                                                const std::vector<const File*>& /*kept*/) {
    return std::nullopt;
}

std::optional<int> DetachedTask::wait(std::chrono::milliseconds /*limit*/) const {
    return std::nullopt;
}

} // namespace envpack
