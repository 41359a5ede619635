// The part of fs.hpp that changes names and folders.
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/windows/ledger.hpp"
#include "base/windows/win32.hpp"

namespace envpack::fs {
namespace {

/// A file, a link or an empty folder.
bool remove_name(const std::wstring& location) {
    const DWORD attributes = GetFileAttributesW(location.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        return win32::means_absent(GetLastError());
    }
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) {
        SetFileAttributesW(location.c_str(), FILE_ATTRIBUTE_NORMAL);
    }
    const bool is_directory = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    return (is_directory ? RemoveDirectoryW(location.c_str()) : DeleteFileW(location.c_str())) != 0 ||
           win32::means_absent(GetLastError());
}

} // namespace

bool make_folder(const std::string& path) {
    const std::wstring location = win32::wide_path(path);
    if (win32::patiently([&] { return CreateDirectoryW(location.c_str(), nullptr) != 0; })) {
        return true;
    }
    if (GetLastError() != ERROR_ALREADY_EXISTS) {
        win32::fail("create the folder", path);
    }
    return false;
}

void make_link(const std::string& path, const std::string& /*target*/) {
    throw Error(Exit::failure,
                fmt::format("cannot create the link {}: Windows allows that only to administrators", path));
}

bool try_link(const std::string& /*path*/, const std::string& /*target*/) {
    return false;
}

bool try_hard_link(const std::string& existing, const std::string& path) {
    return CreateHardLinkW(win32::wide_path(path).c_str(), win32::wide_path(existing).c_str(), nullptr) != 0;
}

void rename(const std::string& from, const std::string& to) {
    const std::string action = fmt::format("move {} to", from);
    if (win32::ledger::has_open_file_below(from)) {
        throw Error(Exit::failure, fmt::format("cannot {} {}: envpack has a file in it open", action, to),
                    "this is a bug in envpack; please report it");
    }
    const std::wstring old_name = win32::wide_path(from);
    const std::wstring new_name = win32::wide_path(to);
    const auto move = [&] {
        return MoveFileExW(old_name.c_str(), new_name.c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
    };
    // A folder is denied while any file below it is open, and a scanner takes long to go through new ones.
    constexpr int rounds_for_a_folder = 15;
    for (int round = 1; !win32::patiently(move); ++round) {
        const DWORD error = GetLastError();
        const bool is_busy_folder = error == ERROR_ACCESS_DENIED && is_folder(from) && !is_present(to);
        if (!is_busy_folder || round == rounds_for_a_folder) {
            win32::fail(action, to, is_busy_folder ? ERROR_SHARING_VIOLATION : error);
        }
        throw_if_interrupted();
    }
    win32::ledger::note_renamed(from, to);
}

void remove_tree(const std::string& path) {
    const Kind kind = status(path).kind;
    if (kind == Kind::folder) {
        for (const auto& name : list(path)) {
            throw_if_interrupted();
            remove_tree(path::join(path, name));
        }
    }
    const std::wstring location = win32::wide_path(path);
    if (kind == Kind::absent || win32::patiently([&] { return remove_name(location); })) {
        return;
    }
    // A program that runs, or a library that is loaded, denies access to its file.
    const DWORD error = GetLastError();
    const bool is_loaded = error == ERROR_ACCESS_DENIED && kind == Kind::file && is_writable(path);
    win32::fail("remove", path, is_loaded || error == ERROR_DIR_NOT_EMPTY ? ERROR_SHARING_VIOLATION : error);
}

void remove_if_empty(const std::string& folder) noexcept {
    const std::wstring location = win32::wide_path(folder);
    const DWORD attributes = GetFileAttributesW(location.c_str());
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) { // a junction would go, whatever it leads to
        RemoveDirectoryW(location.c_str());
    }
}

TempFolder::TempFolder(const std::string& parent) : m_path(path::join(parent, unique_name())) {
    make_folders(m_path);
}

// A new file takes its permissions from its folder's access list, so there is nothing for these to do.
void set_owner(const std::string& /*path*/, const Permissions& /*permissions*/) {}
void set_permissions(const std::string& /*path*/, const Permissions& /*permissions*/) {}
NewFilesLike::NewFilesLike(const Permissions& model, std::string root)
    : m_model(model), m_root(std::move(root)) {}
NewFilesLike::~NewFilesLike() = default;
void NewFilesLike::apply_to(const std::string& /*path*/) {}

} // namespace envpack::fs
