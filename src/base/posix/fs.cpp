#include "base/fs.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace envpack::fs {
namespace {

/// Whether a call that examined `path` succeeded. A failing disk or a stale NFS handle must not pass for an
/// absent file, so those throw.
bool is_reached(int result, const std::string& path) {
    if (result == 0) {
        return true;
    }
    const bool is_absent = errno == ENOENT || errno == ENOTDIR;
    const bool is_out_of_reach = errno == EACCES || errno == ELOOP || errno == ENAMETOOLONG;
    if (!is_absent && !is_out_of_reach) {
        throw system_error("examine", path);
    }
    return false;
}

Kind kind_of_mode(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG:
        return Kind::file;
    case S_IFDIR:
        return Kind::folder;
    case S_IFLNK:
        return Kind::link;
    default:
        return Kind::special;
    }
}

Status to_status(const struct stat& found) {
    constexpr int64_t nanoseconds_per_second = 1'000'000'000;
    const mode_t kept_bits = S_ISDIR(found.st_mode) ? ACCESSPERMS | S_ISGID | S_ISVTX : ACCESSPERMS;
    return {.kind = kind_of_mode(found.st_mode),
            .size = static_cast<uint64_t>(found.st_size),
            .mtime = found.st_mtime,
            .mtime_nanoseconds = found.st_mtim.tv_nsec,
            .executable = (found.st_mode & 0111U) != 0,
            .ours = found.st_uid == geteuid(),
            .sets_ids = (found.st_mode & (S_ISUID | S_ISGID)) != 0,
            .permissions = {.mode = found.st_mode & kept_bits, .owner = found.st_uid, .group = found.st_gid},
            .identity = {.device = found.st_dev, .inode = found.st_ino},
            .names = found.st_nlink,
            .changed_nanoseconds = (found.st_ctim.tv_sec * nanoseconds_per_second) + found.st_ctim.tv_nsec};
}

/// False for what this user may not examine.
bool is_searchable_link(const std::string& path) {
    struct stat found {};
    return is_reached(lstat(path.c_str(), &found), path) && S_ISLNK(found.st_mode);
}

/// Null at the end of the folder.
const dirent* next_entry(DIR* stream, const std::string& folder) {
    errno = 0; // only errno tells a failure from the end
    const dirent* entry = readdir(stream);
    if (entry == nullptr && errno != 0) {
        throw system_error("list", folder);
    }
    return entry;
}

} // namespace

Status status(const std::string& path, Follow follow) {
    struct stat found {};
    const int flags = follow == Follow::yes ? 0 : AT_SYMLINK_NOFOLLOW;
    if (fstatat(AT_FDCWD, path.c_str(), &found, flags) != 0) {
        if (errno == ENOENT || errno == ENOTDIR) {
            return {};
        }
        throw system_error("examine", path);
    }
    return to_status(found);
}

std::optional<Status> status_if_allowed(const std::string& path) {
    struct stat found {};
    if (is_reached(lstat(path.c_str(), &found), path)) {
        return to_status(found);
    }
    if (errno == EACCES) {
        return std::nullopt;
    }
    return Status();
}

Status status(int descriptor, const std::string& path) {
    struct stat found {};
    if (fstat(descriptor, &found) != 0) {
        throw system_error("examine", path);
    }
    return to_status(found);
}

bool exists(const std::string& path) {
    return is_reached(access(path.c_str(), F_OK), path);
}

bool is_folder(const std::string& path) {
    struct stat found {};
    return is_reached(stat(path.c_str(), &found), path) && S_ISDIR(found.st_mode);
}

bool is_program(const std::string& path) {
    return access(path.c_str(), X_OK) == 0 && !is_folder(path);
}

bool is_readable(const std::string& path) {
    return is_reached(access(path.c_str(), R_OK), path);
}

bool is_listable(const std::string& folder) {
    return is_reached(access(folder.c_str(), R_OK | X_OK), folder);
}

bool is_writable(const std::string& path) {
    return access(path.c_str(), W_OK) == 0;
}

std::optional<Space> space(const std::string& folder) {
    struct statvfs found {};
    if (statvfs(folder.c_str(), &found) != 0) {
        return std::nullopt;
    }
    Space result{.block_size = found.f_frsize,
                 .runs_programs = (found.f_flag & ST_NOEXEC) == 0,
                 .is_read_only = (found.f_flag & ST_RDONLY) != 0};
    if (found.f_blocks != 0) {
        const bool may_use_reserve = geteuid() == 0;
        const uint64_t free_blocks = may_use_reserve ? found.f_bfree : found.f_bavail;
        result.bytes = free_blocks * found.f_frsize;
    }
    if (found.f_files != 0) {
        result.inodes = found.f_favail;
    }
    return result;
}

Strings list(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
    if (!stream) {
        if (errno == ENOENT) {
            return {};
        }
        throw system_error("list", folder);
    }
    Strings names;
    while (const dirent* entry = next_entry(stream.get(), folder)) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") {
            names.emplace_back(name);
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string read_link(const std::string& path) {
    std::string target(PATH_MAX, '\0');
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    if (length < 0) {
        throw system_error("read the link", path);
    }
    return target.substr(0, static_cast<size_t>(length));
}

std::string absolute(const std::string& path) {
    if (path.starts_with('/')) {
        return path::normal(path);
    }
    return path::normal(path::join(real_path("."), path));
}

std::string real_path(const std::string& path) {
    std::string resolved(PATH_MAX, '\0');
    if (realpath(path.c_str(), resolved.data()) != nullptr) {
        return resolved.substr(0, resolved.find('\0'));
    }
    const bool is_absent = errno == ENOENT || errno == ENOTDIR;
    if (!is_absent || path == ".") {
        throw system_error("resolve", path);
    }
    const std::string folder(path::parent(path));
    const std::string real_folder = real_path(folder.empty() ? "." : folder);
    return path::normal(path::join(real_folder, path::name(path)));
}

std::string intended_path(const std::string& path) {
    constexpr int most_links = 40;
    std::string resolved = "/";
    Strings pending = words(path, "/"); // the next name is the last
    std::reverse(pending.begin(), pending.end());
    for (int links = 0; !pending.empty();) {
        const std::string next = path::normal(path::join(resolved, pending.back()));
        pending.pop_back();
        if (links == most_links || !is_searchable_link(next)) {
            resolved = next;
            continue;
        }
        ++links;
        const std::string target = read_link(next);
        const Strings names = words(target, "/");
        pending.insert(pending.end(), names.rbegin(), names.rend());
        if (target.starts_with('/')) {
            resolved = "/";
        }
    }
    return resolved;
}

std::string own_program() {
    return read_link("/proc/self/exe");
}

bool make_folder(const std::string& path) {
    if (mkdir(path.c_str(), 0777) == 0) {
        NewFilesLike::apply_to(path);
        return true;
    }
    if (errno != EEXIST) {
        throw system_error("create the folder", path);
    }
    return false;
}

void make_link(const std::string& path, const std::string& target) {
    if (symlink(target.c_str(), path.c_str()) != 0) {
        throw system_error("create the link", path);
    }
    NewFilesLike::apply_to(path);
}

bool try_link(const std::string& path, const std::string& target) {
    if (symlink(target.c_str(), path.c_str()) == 0) {
        return true;
    }
    if (errno != EPERM && errno != ENOTSUP && errno != ENOSYS) {
        throw system_error("create the link", path);
    }
    return false;
}

bool try_hard_link(const std::string& existing, const std::string& path) {
    return link(existing.c_str(), path.c_str()) == 0;
}

void rename(const std::string& from, const std::string& to) {
    if (::rename(from.c_str(), to.c_str()) != 0) {
        const int cause = errno;
        throw system_error(fmt::format("move {} to", from), to, cause);
    }
}

void set_mtime(const std::string& path, int64_t seconds) {
    const timespec time{.tv_sec = seconds, .tv_nsec = 0};
    const std::array<timespec, 2> times{time, time};
    if (utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0) {
        throw system_error("set the time of", path);
    }
}

void remove_tree(const std::string& path) {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) {
        return;
    }
    const int cause = errno;
    const Kind kind = status(path).kind;
    if (kind == Kind::absent && cause == EISDIR) { // another process removes it too
        return;
    }
    if (kind != Kind::folder) {
        throw system_error("remove", path, cause);
    }
    if (access(path.c_str(), R_OK | W_OK | X_OK) != 0) {
        chmod(path.c_str(), 0700);
    }
    for (const auto& name : list(path)) {
        throw_if_interrupted();
        remove_tree(path::join(path, name));
    }
    if (rmdir(path.c_str()) != 0 && errno != ENOENT) {
        throw system_error("remove", path);
    }
}

void remove_if_empty(const std::string& folder) noexcept {
    rmdir(folder.c_str());
}

void touch(const std::string& path) noexcept {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

TempFolder::TempFolder(const std::string& parent) : m_path(path::join(parent, unique_name())) {
    make_folders(parent);
    if (mkdir(m_path.c_str(), 0700) != 0) {
        throw system_error("create the folder", m_path);
    }
}

} // namespace envpack::fs
