#include "base/windows/win32.hpp"

#include "base/path.hpp"

#include <map>
#include <system_error>

namespace envpack::win32 {
namespace {

constexpr std::wstring_view long_mark = L"\\\\?\\";
constexpr std::wstring_view long_share_mark = L"\\\\?\\UNC\\";

bool means_in_use(DWORD error) {
    return error == ERROR_SHARING_VIOLATION || error == ERROR_LOCK_VIOLATION ||
           error == ERROR_USER_MAPPED_FILE;
}

/// A removed file keeps its name until its last user closes it. Until then it refuses all access, and its
/// folder is not empty.
bool may_pass(DWORD error) {
    return means_in_use(error) || error == ERROR_ACCESS_DENIED || error == ERROR_DELETE_PENDING ||
           error == ERROR_DIR_NOT_EMPTY;
}

std::optional<int> errno_of(DWORD error) {
    constexpr DWORD quota_exceeded = 1295; // MinGW's headers lack its name
    static const std::map<DWORD, int> numbers{
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT}, {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},    {ERROR_WRITE_PROTECT, EROFS},   {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC}, {quota_exceeded, ENOSPC},       {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},   {ERROR_DIRECTORY, ENOTDIR},     {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    };
    if (!numbers.contains(error)) {
        return std::nullopt;
    }
    return numbers.at(error);
}

std::string describe(DWORD error) {
    std::wstring text(kib, L'\0');
    text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                               text.data(), static_cast<DWORD>(text.size()), nullptr));
    return fmt::format("{} (Windows error {})", trim(narrow(text), " .\r\n"), error);
}

} // namespace

std::wstring wide(std::string_view text) {
    std::wstring result(text.size(), L'\0');
    const auto size = static_cast<int>(text.size());
    result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
    return result;
}

std::string narrow(std::wstring_view text) {
    constexpr size_t most_bytes_per_unit = 3;
    std::string result(most_bytes_per_unit * text.size(), '\0');
    result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), result.data(),
                                      static_cast<int>(result.size()), nullptr, nullptr));
    return result;
}

std::wstring text_from(const std::function<DWORD(wchar_t*, DWORD)>& fill) {
    std::wstring text(MAX_PATH, L'\0');
    while (true) {
        const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
        if (length < text.size()) {
            text.resize(length);
            return text;
        }
        text.resize(size_t{2} * length);
    }
}

std::wstring wide_path(const std::string& path) {
    constexpr size_t longest_plain_folder = MAX_PATH - 13;
    const std::wstring given = wide(path);
    std::wstring full = text_from(
        [&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(given.c_str(), size, buffer, nullptr); });
    if (full.size() <= longest_plain_folder || full.starts_with(long_mark)) {
        return full;
    }
    if (full.starts_with(L"\\\\")) {
        return std::wstring(long_share_mark).append(full, 2);
    }
    return std::wstring(long_mark) + full;
}

std::string narrow_path(std::wstring_view path) {
    if (path.starts_with(long_share_mark)) {
        return "//" + path::from_native(narrow(path.substr(long_share_mark.size())));
    }
    if (path.starts_with(long_mark)) {
        path.remove_prefix(long_mark.size());
    }
    return path::from_native(narrow(path));
}

File open_shared(const std::string& path, DWORD access, DWORD disposition, DWORD flags,
                 SECURITY_ATTRIBUTES* security) {
    constexpr DWORD with_everybody = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    std::string name = path; // nothing may be allocated between the call and the reading of its error
    const std::wstring location = wide_path(path);
    return own(CreateFileW(location.c_str(), access, with_everybody, security, disposition,
                           flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr),
               std::move(name));
}

bool means_absent(DWORD error) {
    return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND || error == ERROR_INVALID_NAME ||
           error == ERROR_INVALID_DRIVE || error == ERROR_DIRECTORY || error == ERROR_BAD_PATHNAME;
}

void fail(std::string_view action, std::string_view path, DWORD error) {
    if (means_in_use(error)) {
        throw FileInUse(Exit::failure, fmt::format("cannot {} {}: another program is using it", action, path),
                        "end the programs that use the environment, and run the same command again");
    }
    if (const std::optional<int> number = errno_of(error)) {
        throw system_error(action, path, *number);
    }
    throw Error(Exit::failure, fmt::format("cannot {} {}: {}", action, path, describe(error)));
}

bool patiently(const std::function<bool()>& call) {
    constexpr DWORD longest_pause = 2048; // in milliseconds; the pauses add up to four seconds
    for (DWORD pause = 1; !call(); pause *= 2) {
        if (pause > longest_pause || !may_pass(GetLastError())) {
            return false;
        }
        Sleep(pause);
    }
    return true;
}

} // namespace envpack::win32
