#include "fetch/cache.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

#include <ctime>

namespace envpack {
namespace {

std::string cache_root() {
    for (const auto& [name, below] :
         {std::pair("ENVPACK_CACHE_DIR", ""), {"XDG_CACHE_HOME", "envpack"}, {"HOME", ".cache/envpack"}}) {
        if (!variable(name).empty()) {
            return fs::absolute(path::join(variable(name), below));
        }
    }
    throw Error(Exit::failure, "cannot choose a cache folder: HOME is not set", "set ENVPACK_CACHE_DIR");
}

uint64_t size_of(const std::string& entry) {
    const fs::Status status = fs::status(entry);
    uint64_t size = status.kind == fs::Kind::file ? status.size : 0;
    for (const auto& name : status.kind == fs::Kind::folder ? fs::list(entry) : Strings()) {
        size += size_of(path::join(entry, name));
    }
    return size;
}

} // namespace

// The parts lie in a folder of their own, so that a prune cannot touch a user's own files if the root is
// their folder.
Cache::Cache(Use use)
    : m_root(cache_root()),
      m_lock(FileLock::hold(folder("lock"), "the cache", use == Use::build ? Share::yes : Share::no)) {
    for (const auto& part : parts()) {
        fs::make_folders(folder(part));
    }
}

const Strings& Cache::parts() {
    static const Strings names{"downloads", "partial", "layers", "repodata", "wheels", "tools", "uv", "tmp"};
    return names;
}

std::string Cache::folder(std::string_view part) const {
    return fmt::format("{}/envpack-v1/{}", m_root, part);
}

std::string Cache::download(const Digest& digest) const {
    return path::join(folder("downloads"), digest.hex());
}

Cache::Usage Cache::usage(std::string_view part) const {
    return {size_of(folder(part)), fs::list(folder(part)).size()};
}

Cache::Usage Cache::prune(uint64_t days) const {
    const int64_t oldest = std::time(nullptr) - static_cast<int64_t>(days) * 86400;
    Usage freed;
    for (const auto& part : parts()) {
        for (const auto& name : fs::list(folder(part))) {
            const std::string entry = path::join(folder(part), name);
            if (days == 0 || part == "tmp" || name.ends_with(".tmp") || fs::status(entry).mtime < oldest) {
                freed.size += size_of(entry);
                ++freed.entries;
                fs::remove_tree(entry);
            }
        }
    }
    return freed;
}

} // namespace envpack
