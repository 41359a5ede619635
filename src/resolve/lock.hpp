#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"
#include "bundle/table.hpp"
#include "platform/target.hpp"

#include <map>

namespace envpack {

/// One file, pinned by its name and hash.
struct Artifact {
    std::string name;
    std::string version;
    std::string file;
    Digest sha256;
    uint64_t size = 0; ///< 0 if unknown
    std::string url;   ///< only a hint; a path is relative to the manifest

    /// How a build's entry in a lock refers to it. A folder or a commit has no file.
    std::string reference() const { return file.empty() ? sha256.hex() : file; }
};

struct CondaPin : Artifact {
    std::string build;
    std::string channel;
    std::string subdir;
    Strings depends; ///< as the channel's index has them, which may correct the package's own
    Strings constrains;

    Strings dependency_names() const;
};

enum class PipSource { wheel, sdist, folder, git };

/// For a folder, `sha256` is the hash of its files and `url` is its path. For git, `sha256` is the hash of
/// the commit and the subdirectory.
struct PipPin : Artifact {
    PipSource source = PipSource::wheel;
    bool direct = false; ///< the requirement gave its location, so no index has it
    std::string commit;
    std::string subdirectory;
};

/// An entry of `files` that has URLs. Its `name` is that of the file.
struct FilePin : Artifact {
    std::string into;
};

/// A file of a model; or a file, link or empty folder that `prefetch` has made.
struct PinnedFile {
    std::string path;
    FileType type = FileType::file;
    Digest sha256 = {};
    uint64_t size = 0;
    bool executable = false;
    bool names_prefix = false; ///< it is text, with the default placeholder in it
    std::string target = {};
};

struct ModelPin {
    std::string repository; ///< these two are as the manifest has them
    std::string revision;
    std::string commit;
    std::string license;
    std::string url; ///< of the endpoint, and only a hint
    std::string renamed_to = {};
    std::vector<PinnedFile> files = {}; ///< sorted by their paths in the repository

    const std::string& current_name() const { return renamed_to.empty() ? repository : renamed_to; }
};

/// What the commands under `prefetch` have added to the prefix.
struct PrefetchPin {
    Digest basis;                  ///< see `prefetch_basis`
    std::vector<PinnedFile> files; ///< sorted by their paths in the prefix
};

/// What `--upgrade` and a bundle's index call it.
constexpr const char* prefetch_name = "prefetch";

/// The lists under a lock's `requests`. Each has the name of its key there.
enum class InputKind {
    archives,
    as_of,
    build,
    conda,
    constraints,
    files,
    from,
    index_packages,
    models,
    overrides,
    pip,
    pip_flags,
    prefetch,
    target
};

/// What the manifest asked for, as lines of text. A lock is stale when they change, so how a line is spelt is
/// part of the lock's format.
struct LockInputs {
    /// As the file has them. A key that is no `InputKind` is kept, so that it makes the lock stale.
    std::map<std::string, Strings> by_key;

    Strings lines_of(InputKind kind) const;
    /// Sorts the lines and drops repeats. A kind with no lines is left out.
    void set(InputKind kind, Strings lines);

    bool operator==(const LockInputs&) const = default;
};

/// The one line of `InputKind::target`:
///
///     SUBDIR[, glibc VERSION][, driver VERSION][, CUDA up to VERSION][, compute capability A[ and B]...]
///
/// It reads like a message, but is compared byte for byte and must stay as release 0.1.0 wrote it. Any other
/// spelling would make that release's locks stale for this one, and this one's for that release. The CPU's
/// features are left out: `suit_cpu` tells whether a lock still fits them.
std::string lock_target_line(const Target& target);

/// What one source package is built with, beside the environment itself.
struct BuildPlan {
    std::string name;
    std::string version;
    Digest basis;   ///< of the source and of all else that the plan was made for
    Strings needs;  ///< the kinds of tool that the build calls; see `build_tools`
    Strings locked; ///< the environment's own distributions that meet a build requirement
    std::vector<CondaPin> conda;
    std::vector<PipPin> pip;
};

/// One platform's section of a lock file; docs/formats.md describes it. Each list is sorted by name.
struct Lock {
    LockInputs inputs; ///< `requests` in the file
    std::vector<CondaPin> conda;
    std::vector<PipPin> pip;
    std::vector<Artifact> archives;
    std::vector<FilePin> files;
    std::vector<ModelPin> models;
    std::optional<PrefetchPin> prefetch;
    std::vector<BuildPlan> builds;
    /// For another platform: the same minor version for the build machine, with what it needs. It compiles
    /// the bytecode and builds the sources.
    std::vector<CondaPin> builder_python;

    /// The pins of all builds, with each file once.
    std::vector<CondaPin> build_conda() const;
    std::vector<PipPin> build_pip() const;
    /// Removes the plans of sources that nothing pins any longer.
    void drop_unused_builds();
};

/// The order of a lock's lists.
inline bool pin_name_less(const Artifact& left, const Artifact& right) {
    return left.name < right.name;
}

/// Null if it is absent.
template <typename Pin>
const Pin* find_pin(const std::vector<Pin>& pins, std::string_view name) {
    for (const Pin& pin : pins) {
        if (pin.name == name) {
            return &pin;
        }
    }
    return nullptr;
}

/// The pins that `roots` need, dependencies first, passing over the package named `except`.
std::vector<const CondaPin*> closure(const std::vector<CondaPin>& pins, const Strings& roots,
                                     std::string_view except = {});
/// All of them, in that order.
std::vector<const CondaPin*> dependencies_first(const std::vector<CondaPin>& pins);

// The file's text, which lock_text.cpp implements.
std::string encode_lock(const Lock& lock, std::string_view subdir);
/// The same with a section for each platform, by its name.
std::string encode_lock(const std::map<std::string, Lock>& sections);
/// `file` names the text in messages. The lock is empty if the text has no section for `subdir`.
Lock decode_lock(const std::string& text, const std::string& file, std::string_view subdir);
/// Whether envpack wrote this text, even if it no longer parses.
bool is_lock_text(std::string_view text);

} // namespace envpack
