#pragma once

#include "binary/binary_facts.hpp"

namespace envpack {

/// Nothing for a file that is absent or unreadable, which the loader passes over too.
std::optional<BinaryFacts> try_read_library(const std::string& file);

/// The name by which known/ has one of this machine's files, which is the one on Linux.
std::string known_name_of(std::string_view file);

/// Where the loader looks, by a variable of the user's and by itself.
Strings inherited_library_folders();
Strings system_library_folders();

/// The newest version that `libc` defines symbols for, which may be a little older than libc itself.
std::string glibc_version_of(const BinaryFacts& libc);

/// The libraries that this host's loader finds outside any prefix.
class HostLibraries {
public:
    HostLibraries();
    /// `folders` are searched first.
    std::optional<BinaryFacts> find(const std::string& name, const Strings& folders = {}) const;
    /// Empty if the host has no glibc.
    BinaryFacts libc() const;
    /// The paths in ld.so.cache.
    const Strings& cached_files() const { return m_cached; }

private:
    Strings m_cached;
};

} // namespace envpack
