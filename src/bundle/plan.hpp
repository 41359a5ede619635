#pragma once

#include "bundle/reader.hpp"

#include <deque>

namespace envpack {

/// Linux follows no more symbolic links than this in one path.
constexpr int max_link_hops = 40;

struct PlannedFile {
    const std::string& path; ///< in the prefix; it is the entry's own, or one of the plan's `placed_paths`
    const FileEntry* entry;
    const Package* package;
    const LayerUse* layer;

    /// Where a link leads, once it is installed.
    const std::string& target() const;
};

/// Whether it is a regular file with bytes in it.
bool has_content(const PlannedFile& file);

/// Everything that a bundle puts in a prefix, decided before the disk is touched. It points into the
/// index.
struct Plan {
    std::vector<PlannedFile> files; ///< files and links, sorted by path
    Strings folders;                ///< parents first
    Tables tables;                  ///< which `files` point into
    /// The paths that differ from those in the tables.
    std::shared_ptr<const std::deque<std::string>> placed_paths = {};

    const PlannedFile* find(std::string_view path) const;
    /// The regular file that `path` is or leads to, if that is in the prefix.
    const PlannedFile* resolve(std::string_view path) const;
    uint64_t total_size() const;
    /// What each package's files add up to, once installed.
    std::map<const Package*, uint64_t> package_sizes() const;
    /// The files that only the prefix's owner may read.
    Strings private_paths() const;
};

bool is_within_path_limits(std::string_view path);
/// Refuses a path that is not.
void check_path_size(std::string_view path);

/// Whether install writes this path itself, so that no package may.
bool is_reserved_path(std::string_view path, const Layout& layout);

/// Refuses a bundle that writes one path twice, through a link, or outside the prefix.
Plan make_plan(const Index& index, const Tables& tables);
/// The same for a bundle, whose file tables it reads first.
Plan read_plan(const Bundle& bundle, Workers& workers);

/// How long a prefix may be, if programs are to open every file. Python does without bytecode that it cannot.
struct WindowsRoom {
    size_t longest_prefix = 0;
    const PlannedFile* deepest = nullptr;
};
WindowsRoom room_on_windows(const Plan& plan);

} // namespace envpack
