#include "host/host_libraries.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "binary/elf.hpp"
#include "platform/platform.hpp"

namespace envpack {

std::string glibc_version_of(const ElfFacts& libc) {
    std::string newest;
    for (const auto& version : libc.versions_defined) {
        if (version.starts_with("GLIBC_2.") && compare_versions(after(version, "_"), newest) > 0) {
            newest = after(version, "_");
        }
    }
    return newest;
}

HostLibraries::HostLibraries()
    : m_cached(words(try_read_file("/etc/ld.so.cache").value_or(""), std::string_view("\0", 1))) {}

std::optional<ElfFacts> HostLibraries::find(const std::string& name, const Strings& folders) const {
    Strings candidates = folders;
    append(candidates, words(variable("LD_LIBRARY_PATH"), ":;"));
    for (const auto& cached : m_cached) {
        if (cached.ends_with("/" + name)) { // the table's last bytes may run into the first string
            candidates.emplace_back(path::parent(cached.substr(cached.find('/'))));
        }
    }
    append(candidates, native_platform().system_libraries);
    for (const auto& folder : candidates) {
        try {
            if (const std::string file = path::join(folder, name); fs::exists(file)) {
                if (auto facts = read_elf(File::open(file))) {
                    return facts;
                }
            }
        } catch (const Error&) {
            continue; // the loader passes over what it cannot read, too
        }
    }
    return std::nullopt;
}

} // namespace envpack
