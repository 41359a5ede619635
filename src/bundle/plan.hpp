#pragma once

#include "bundle/reader.hpp"

namespace envpack {

/// envpack's own folder in a prefix.
constexpr std::string_view state_folder = ".envpack";

/// The prefix's own copy of envpack-offline.
std::string installer_file();

struct PlannedFile {
    std::string path; ///< in the prefix
    const FileEntry* entry;
    const Package* package;
    const LayerUse* layer;

    /// Of a link.
    const std::string& target() const;
};

/// Everything that a bundle puts in a prefix, decided before the disk is touched. It points into the
/// index and the tables.
struct Plan {
    std::vector<PlannedFile> files; ///< files and links, sorted by path
    Strings folders;                ///< parents first

    const PlannedFile* find(std::string_view path) const;
    /// The regular file that `path` is or leads to, if that is in the prefix.
    const PlannedFile* resolve(std::string_view path) const;
    uint64_t total_size() const;
};

/// Whether install writes this path itself, so that no package may.
bool is_reserved_path(std::string_view path);

/// Refuses a bundle that writes one path twice, through a link, or outside the prefix.
Plan make_plan(const Index& index, const Tables& tables);

} // namespace envpack
