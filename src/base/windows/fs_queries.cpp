// The part of fs.hpp that changes nothing.
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/windows/file_time.hpp"

#include <algorithm>
#include <memory>

namespace envpack::fs {
namespace {

/// A junction counts as a link. Other reparse points, such as a cloud folder's, are what they seem.
bool is_link(HANDLE handle) {
    FILE_ATTRIBUTE_TAG_INFO found{};
    return GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &found, sizeof found) != 0 &&
           IsReparseTagNameSurrogate(found.ReparseTag) != 0;
}

/// Nothing, with the last error set, if it cannot be examined.
std::optional<Status> try_status(const std::string& path, Follow follow) {
    const DWORD flags = follow == Follow::yes ? 0 : FILE_FLAG_OPEN_REPARSE_POINT;
    const File file = win32::open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags);
    if (file.descriptor() != -1) {
        return status(file);
    }
    if (win32::means_absent(GetLastError())) {
        return Status();
    }
    return std::nullopt;
}

bool may_open(const std::string& path, DWORD access) {
    const File file = win32::open_shared(path, access, OPEN_EXISTING, 0);
    return file.descriptor() != -1 || GetLastError() == ERROR_SHARING_VIOLATION;
}

} // namespace

// Windows has no modes, and the access lists are left to it. So every file seems to be this user's, and open.
Status status(int descriptor, const std::string& path) {
    HANDLE handle = win32::handle_of(descriptor);
    BY_HANDLE_FILE_INFORMATION found{};
    if (GetFileType(handle) != FILE_TYPE_DISK) {
        return {.kind = Kind::special};
    }
    if (GetFileInformationByHandle(handle, &found) == 0) {
        win32::fail("examine", path);
    }
    Kind kind = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? Kind::folder : Kind::file;
    if ((found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && is_link(handle)) {
        kind = Kind::link;
    }
    const int64_t ticks = win32::ticks_since_1970(found.ftLastWriteTime);
    return {.kind = kind,
            .size = win32::joined(found.nFileSizeHigh, found.nFileSizeLow),
            .mtime = ticks / win32::ticks_per_second,
            .mtime_nanoseconds = ticks % win32::ticks_per_second * win32::nanoseconds_per_tick,
            .executable = true,
            .ours = true,
            .permissions = {.mode = 0777},
            .identity = {.device = found.dwVolumeSerialNumber,
                         .inode = win32::joined(found.nFileIndexHigh, found.nFileIndexLow)},
            .names = found.nNumberOfLinks};
}

Status status(const std::string& path, Follow follow) {
    std::optional<Status> found;
    if (!win32::patiently([&] { return (found = try_status(path, follow)).has_value(); })) {
        win32::fail("examine", path);
    }
    return found.value_or(Status());
}

std::optional<Status> status_if_allowed(const std::string& path) {
    return try_status(path, Follow::no);
}

bool exists(const std::string& path) {
    return try_status(path, Follow::yes).value_or(Status()).kind != Kind::absent;
}

bool is_folder(const std::string& path) {
    return try_status(path, Follow::yes).value_or(Status()).kind == Kind::folder;
}

bool is_program(const std::string& path) {
    const std::string extension = lower(path.substr(path.rfind('.') + 1));
    return has({"exe", "com", "bat", "cmd"}, extension) && exists(path) && !is_folder(path);
}

bool is_readable(const std::string& path) {
    return may_open(path, FILE_READ_DATA);
}

bool is_listable(const std::string& folder) {
    return may_open(folder, FILE_LIST_DIRECTORY);
}

// At the root of a disk, users may add folders and not files.
bool is_writable(const std::string& path) {
    return may_open(path, FILE_WRITE_DATA) || may_open(path, FILE_ADD_SUBDIRECTORY);
}

std::optional<Space> space(const std::string& folder) {
    constexpr uint64_t usual_cluster = 4 * kib;
    ULARGE_INTEGER available{};
    if (GetDiskFreeSpaceExW(win32::wide_path(folder + "/").c_str(), &available, nullptr, nullptr) == 0) {
        return std::nullopt;
    }
    return Space{.bytes = available.QuadPart, .block_size = usual_cluster};
}

Strings list(const std::string& folder) {
    WIN32_FIND_DATAW entry{};
    const std::wstring pattern = win32::wide_path(path::join(folder, "*"));
    HANDLE first = FindFirstFileW(pattern.c_str(), &entry);
    if (first == INVALID_HANDLE_VALUE) {
        if (win32::means_absent(GetLastError())) {
            return {};
        }
        win32::fail("list", folder);
    }
    const std::unique_ptr<void, decltype(&FindClose)> search(first, FindClose);
    Strings names;
    do {
        std::string name = win32::narrow(entry.cFileName);
        if (name != "." && name != "..") {
            names.push_back(std::move(name));
        }
    } while (FindNextFileW(search.get(), &entry) != 0);
    if (GetLastError() != ERROR_NO_MORE_FILES) {
        win32::fail("list", folder);
    }
    std::ranges::sort(names);
    return names;
}

// This is where the link leads in the end.
std::string read_link(const std::string& path) {
    return real_path(path);
}

std::string absolute(const std::string& path) {
    std::string full = path::normal(win32::narrow_path(win32::wide_path(path.empty() ? "." : path)));
    return full.replace(0, 1, upper(full.substr(0, 1))); // the drive's letter
}

std::string real_path(const std::string& path) {
    std::string full = absolute(path);
    const File file = win32::open_shared(full, 0, OPEN_EXISTING, 0);
    const std::wstring resolved = win32::text_from([&](wchar_t* buffer, DWORD size) {
        return GetFinalPathNameByHandleW(win32::handle_of(file), buffer, size, FILE_NAME_NORMALIZED);
    });
    if (!resolved.empty()) {
        return path::normal(win32::narrow_path(resolved));
    }
    if (full.size() <= path::root_length(full)) {
        return full;
    }
    return path::join(real_path(std::string(path::parent(full))), path::name(full));
}

std::string intended_path(const std::string& path) {
    return real_path(path);
}

std::string own_program() {
    return real_path(win32::narrow_path(win32::text_from(
        [](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); })));
}

} // namespace envpack::fs
