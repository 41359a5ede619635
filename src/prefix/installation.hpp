#pragma once

#include "base/fs.hpp"
#include "bundle/plan.hpp"
#include "patchers/patcher.hpp"
#include "prefix/state.hpp"

namespace envpack {

/// How a path on the disk compares with what was installed.
enum class Condition {
    intact,
    changed,
    missing,
    foreign, ///< envpack did not put it there
};

/// A finished install, and what is meant to be in it.
class Installation {
public:
    Installation(std::string folder, Workers& workers);
    Installation(const Installation&) = delete;
    Installation& operator=(const Installation&) = delete;

    const std::string root;
    const PrefixState state;
    const Bundle head;
    const Plan plan;

    std::string operator/(std::string_view path) const;
    /// Whether the bundle, install itself or a post-link script put `path` there.
    bool knows(const std::string& path) const;
    /// Reads the file. Bytecode that Python had reason to write again, or that was cleaned away, is intact.
    Condition condition(const std::string& path) const;
    /// Every path that `knows`, sorted.
    Strings paths() const;

    /// Writes the pristine bytes of `file` to `to`, with the patches of `entry` for `prefix`. False if the
    /// file has changed.
    bool copy(const PlannedFile& file, const FileEntry& entry, const std::string& prefix,
              const File& to) const;

private:
    /// Undoes the file's patches, gives the result to `write`, and says whether it is what the bundle has.
    bool is_pristine(const PlannedFile& file, const Patcher::Write& write) const;
    bool is_as_planned(const PlannedFile& file, const fs::Status& status) const;
    /// With no allowance for bytecode.
    Condition exact_condition(const std::string& path) const;
};

struct Differences {
    Strings changed;
    Strings missing;
    Strings added; ///< without the bytecode that Python has written
};

Differences compare_with_disk(const Installation& installation, Workers& workers);

/// The files and links below `root`, without envpack's own folder.
Strings files_below(const std::string& root);

} // namespace envpack
