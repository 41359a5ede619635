#include "host/host_libraries.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "binary/binary.hpp"
#include "known/system_libraries.hpp"
#include "known/windows.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

Strings paths_in_loader_cache() {
    if (native_platform().is_windows()) {
        return {};
    }
    const std::string cache = try_read_file("/etc/ld.so.cache").value_or("");
    Strings paths;
    for (const auto& text : words(cache, nul)) {
        // The last bytes of the cache's table may run into its first string.
        if (contains(text, '/')) {
            paths.push_back(text.substr(text.find('/')));
        }
    }
    return paths;
}

} // namespace

std::optional<BinaryFacts> try_read_library(const std::string& file) {
    try {
        if (!fs::exists(file)) {
            return std::nullopt;
        }
        return read_binary(File::open(file), path::name(file), native_platform());
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string known_name_of(std::string_view file) {
    const std::string_view name = path::name(file);
    return native_platform().is_windows() ? windows::linux_name(name) : std::string(name);
}

Strings inherited_library_folders() {
    if (native_platform().is_windows()) {
        return words(path::from_native(variable("PATH")), ";");
    }
    return words(variable("LD_LIBRARY_PATH"), ":;");
}

Strings system_library_folders() {
    if (native_platform().is_windows()) {
        return {path::from_native(variable("SYSTEMROOT")) + "/System32"};
    }
    return native_platform().system_libraries;
}

std::string glibc_version_of(const BinaryFacts& libc) {
    std::string newest;
    for (const auto& name : libc.versions_defined) {
        const std::string_view version = after(name, "_");
        if (name.starts_with("GLIBC_2.") && compare_versions(version, newest) > 0) {
            newest = version;
        }
    }
    return newest;
}

HostLibraries::HostLibraries() : m_cached(paths_in_loader_cache()) {}

std::optional<BinaryFacts> HostLibraries::find(const std::string& name, const Strings& folders) const {
    Strings candidates = folders;
    append(candidates, inherited_library_folders());
    for (const auto& file : m_cached) {
        if (file.ends_with("/" + name)) {
            candidates.emplace_back(path::parent(file));
        }
    }
    append(candidates, system_library_folders());
    for (const auto& folder : candidates) {
        if (auto facts = try_read_library(path::join(folder, name))) {
            return facts;
        }
    }
    return std::nullopt;
}

BinaryFacts HostLibraries::libc() const {
    return find(std::string(libc_soname)).value_or(BinaryFacts());
}

} // namespace envpack
