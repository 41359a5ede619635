#pragma once

#include "base/file_lock.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace envpack {

/// The one folder in a cache's root.
constexpr std::string_view cache_version_folder = "envpack-v1";

/// The build machine's cache. Any number of builds share it: each entry appears with one rename.
class Cache {
public:
    enum class Use { build, prune };
    /// A prune waits for running builds to end, and new builds wait for a running prune.
    explicit Cache(Use use = Use::build);

    const std::string& root() const { return m_root; }
    /// One of `parts()`.
    std::string folder(std::string_view part) const;
    /// Where the file with this hash is, or would be.
    std::string download(const Digest& digest) const;

    struct Usage {
        uint64_t size = 0;
        size_t entries = 0;
    };
    static const Strings& parts();
    Usage usage(std::string_view part) const;
    /// Removes what no build has used for `days`, and all that killed builds left. Returns what was freed.
    Usage prune(uint64_t days) const;

private:
    std::string m_root;
    FileLock m_lock;
};

} // namespace envpack
