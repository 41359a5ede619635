#pragma once

#include "base/text.hpp"

/// Names and folders on the disk.
namespace envpack::fs {

enum class Kind { absent, file, folder, link, special };
enum class Follow { no, yes };

/// Whose a file is, and who may use it.
struct Permissions {
    unsigned mode = 0; ///< without a file's setuid and setgid bits
    uint32_t owner = 0;
    uint32_t group = 0;

    bool operator==(const Permissions&) const = default;
};

/// The same for all the names of one file.
struct Identity {
    uint64_t device = 0;
    uint64_t inode = 0;

    auto operator<=>(const Identity&) const = default;
};

struct Status {
    Kind kind = Kind::absent;
    uint64_t size = 0;
    int64_t mtime = 0;
    int64_t mtime_nanoseconds = 0;
    bool executable = false;
    bool ours = false;     ///< owned by this user
    bool sets_ids = false; ///< it has the setuid or the setgid bit
    Permissions permissions = {};
    Identity identity = {};
    uint64_t names = 0;              ///< its number of hard links
    int64_t changed_nanoseconds = 0; ///< since 1970; unlike `mtime`, no program can set it back

    /// Whether only its owner may read it.
    bool is_private() const { return (permissions.mode & 0044U) == 0; }
    bool is_open_to_all() const { return (permissions.mode & 0444U) == 0444U; }
    bool operator==(const Status&) const = default;
};

Status status(const std::string& path, Follow follow = Follow::no);
/// Of an open file; `path` is for messages.
Status status(int descriptor, const std::string& path);
/// Nothing if this user may not enter a folder on the way.
std::optional<Status> status_if_allowed(const std::string& path);
/// True for a link that leads nowhere, too.
bool is_present(const std::string& path);
/// These three follow links, and are false for what this user may not examine.
bool exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_program(const std::string& path);

bool is_readable(const std::string& path);
bool is_writable(const std::string& path);
/// Whether this user may list the folder, and examine what is in it.
bool is_listable(const std::string& folder);

/// The free space of a file system. A figure that it does not report is left empty.
struct Space {
    std::optional<uint64_t> bytes;
    std::optional<uint64_t> inodes;
    uint64_t block_size = 0;
    bool runs_programs = true; ///< false if it is mounted noexec
    bool is_read_only = false;
};

std::optional<Space> space(const std::string& folder);

/// The names in a folder, sorted; none if it is absent.
Strings list(const std::string& folder);
/// The same, and none for anything that is not a folder.
Strings list_if_folder(const std::string& path);
/// All but the folders below `folder`, relative to it. Links are not followed.
Strings list_files(const std::string& folder);
std::string read_link(const std::string& path);
/// Absolute and normal. Links are kept.
std::string absolute(const std::string& path);
/// With the links in the part that exists resolved.
std::string real_path(const std::string& path);
/// Where an absolute path leads, even through links whose targets are gone.
std::string intended_path(const std::string& path);
/// The running program's own file.
std::string own_program();

/// False if the name is taken.
bool make_folder(const std::string& path);
/// Returns the folders that had to be made, outermost first.
Strings make_folders(const std::string& path);
void make_link(const std::string& path, const std::string& target);
/// Both are false if the file system has no such links.
bool try_link(const std::string& path, const std::string& target);
bool try_hard_link(const std::string& existing, const std::string& path);
void rename(const std::string& from, const std::string& to);
/// Both set as much as this user and the file system allow, and never follow a link. The first leaves the
/// mode.
void set_owner(const std::string& path, const Permissions& permissions);
void set_permissions(const std::string& path, const Permissions& permissions);
/// Never follows a link.
void set_mtime(const std::string& path, int64_t seconds);
/// Removes a file, a link or a whole folder, if it is there. Never follows a link. An interrupt stops it
/// between two files of a folder.
void remove_tree(const std::string& path);
/// Both are for clean-up, and cannot fail.
void discard(const std::string& path) noexcept;
void remove_if_empty(const std::string& folder) noexcept;
/// Sets the time to now, if that is allowed.
void touch(const std::string& path) noexcept;

/// A hidden name that no other thread, process or host picks.
std::string unique_name();

/// A private folder that is removed with its contents.
class TempFolder {
public:
    explicit TempFolder(const std::string& parent);
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder() { discard(m_path); }

    const std::string& path() const { return m_path; }
    std::string operator/(std::string_view child) const;

private:
    std::string m_path;
};

/// While this lives, what the process creates below `root` suits a folder with the `model`'s permissions: it
/// has that owner and group, where this user may set them, and its mode follows the model in place of the
/// umask. Programs that are started meanwhile inherit only the umask. There is one at a time.
class NewFilesLike {
public:
    NewFilesLike(const Permissions& model, std::string root);
    NewFilesLike(const NewFilesLike&) = delete;
    NewFilesLike& operator=(const NewFilesLike&) = delete;
    ~NewFilesLike();

    /// Gives the owner and group to something new. It does nothing while there is no instance.
    static void apply_to(const std::string& path);

private:
    Permissions m_model;
    std::string m_root;
    bool m_is_default = false; ///< new files get that owner and group anyway
    unsigned m_former_umask = 0;
};

} // namespace envpack::fs
