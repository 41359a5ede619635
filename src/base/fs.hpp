#pragma once

#include "base/text.hpp"

/// Names and folders on the disk.
namespace envpack::fs {

enum class Kind { absent, file, folder, link, special };
enum class Follow { no, yes };

struct Status {
    Kind kind = Kind::absent;
    uint64_t size = 0;
    int64_t mtime = 0;
    int64_t mtime_nanoseconds = 0;
    bool executable = false;
    bool ours = false; ///< owned by this user
};

Status status(const std::string& path, Follow follow = Follow::no);
/// True for a link that leads nowhere, too.
bool is_present(const std::string& path);
/// These three follow links, and are false for what this user may not examine.
bool exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_program(const std::string& path);

bool is_writable(const std::string& path);

/// The free space of a file system. A figure that it does not report is left empty.
struct Space {
    std::optional<uint64_t> bytes;
    std::optional<uint64_t> inodes;
    uint64_t block_size = 0;
    bool runs_programs = true; ///< false if it is mounted noexec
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
/// Removes a file, a link or a whole folder, if it is there. Never follows a link.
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

} // namespace envpack::fs
