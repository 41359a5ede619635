#pragma once

#include "package/layer.hpp"
#include "platform/platform.hpp"

namespace envpack {

/// How to look for patch sites in a file.
struct Scan {
    enum class Kind { none, text, binary, wheel_script };
    Kind kind = Kind::none;
    std::string placeholder = {};
};

/// Learns what a layer records of one file, while its bytes pass once. Patch sites, binaries and Python
/// sources are read by position, so those files are kept aside: in memory, or in a scratch file if they are
/// large.
class FileScanner {
public:
    /// The arguments must outlive it. `entry` has the file's path and size.
    FileScanner(FileEntry& entry, const Scan& scan, const std::string& scratch_folder,
                const Platform& platform);

    void add(std::string_view chunk);
    /// The number of bytes so far.
    uint64_t size() const { return m_size; }
    /// Sets the entry's hash, sites and ELF facts, and adds what a Python source says to `facts`. Fails if
    /// the file does not have its stated size.
    void finish(PackageFacts& facts);

private:
    void keep(std::string_view chunk);

    FileEntry& m_entry;
    const Scan& m_scan;
    const std::string& m_scratch_folder;
    const Platform& m_platform;
    bool m_is_python;
    bool m_is_kept;
    Sha256 m_hash;
    uint64_t m_size = 0;
    std::string m_in_memory;
    std::optional<File> m_on_disk;
};

} // namespace envpack
