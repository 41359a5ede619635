#pragma once

#include "base/error.hpp"
#include "bundle/table.hpp"

#include <exception>

struct archive;
struct archive_entry;

namespace envpack {

/// libarchive cannot read the file: it is damaged, or is something else.
class NotAnArchive : public Error {
public:
    using Error::Error;
};

struct ArchiveEntry {
    FileEntry file;
    std::string hard_link = {}; ///< the earlier entry that this one shares its bytes with
    bool sparse = false;
};

/// A tar in any compression, zip, rpm (cpio) or deb (ar), entry by entry. Paths are normal and safe:
/// an archive with any other is refused. Devices and pipes are passed over.
class ArchiveReader {
public:
    enum class Purpose {
        unpack,
        look, ///< only to look at a whole system's files, where a leading slash or a device is no fault
    };

    explicit ArchiveReader(const std::string& path, Purpose purpose = Purpose::unpack);
    explicit ArchiveReader(Chunks input);
    ArchiveReader(const ArchiveReader&) = delete;
    ArchiveReader& operator=(const ArchiveReader&) = delete;

    /// Nothing at the end. In an uncompressed tar, `file.offset` is where the entry's bytes start.
    std::optional<ArchiveEntry> next();
    /// The current entry's bytes.
    Chunks content();
    /// Whether the outermost container is an rpm or a deb.
    bool is_system_package() const;

private:
    ArchiveReader();
    [[noreturn]] void fail() const;

    std::string checked_path(const char* name) const;
    /// Nothing for a device or a pipe.
    std::optional<ArchiveEntry> entry_of(archive_entry* header) const;

    Purpose m_purpose = Purpose::unpack;
    Chunks m_input;
    std::exception_ptr m_input_failure; ///< an exception cannot pass through libarchive
    std::string m_buffer;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
};

} // namespace envpack
