#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"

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

/// For a folder, `sha256` is of its files and `url` is its path; for git, it is of the commit and
/// subdirectory.
struct PipPin : Artifact {
    PipSource source = PipSource::wheel;
    bool direct = false; ///< the requirement gave its location, so no index has it
    std::string commit;
    std::string subdirectory;
};

/// What the manifest asked for, by kind. A lock is stale when this changes.
using LockInputs = std::map<std::string, Strings, std::less<>>;

/// One platform's section of a lock file; docs/formats.md describes it. Each list is sorted by name.
struct Lock {
    LockInputs requests;
    std::vector<CondaPin> conda;
    std::vector<PipPin> pip;
    std::vector<Artifact> archives;
};

/// Nothing if it is absent.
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

std::string encode_lock(const Lock& lock, std::string_view subdir);
Lock decode_lock(const std::string& text, const std::string& file, std::string_view subdir);
/// Whether envpack wrote this text, even if it no longer parses.
bool is_lock_text(std::string_view text);

} // namespace envpack
