#pragma once

#include "package/archive_reader.hpp"
#include "package/file_scanner.hpp"

/// The info/ folder of a conda package.
namespace envpack {

/// For each metadata file of a conda package.
constexpr uint64_t max_info_size = 256 * mib;

/// What a conda package says that it holds.
struct CondaListing {
    std::map<std::string, Scan, std::less<>> paths; ///< its files and links
    Strings folders;
    std::optional<uint64_t> max_tar_size; ///< old packages do not tell
};

/// The texts of those files in info/ that envpack uses.
class CondaInfo {
public:
    /// Reads as far as the first file that follows a usable info/.
    explicit CondaInfo(ArchiveReader& archive);

    /// Reads the archive's current entry, `file`, if it is one of those.
    void collect(ArchiveReader& archive, const FileEntry& file);
    size_t file_count() const { return m_texts.size(); }
    bool has_index() const;

    /// Fails unless there is an index and a list of files.
    void read_facts(PackageFacts& facts) const;
    CondaListing listing() const;

private:
    bool is_usable() const;
    /// Empty if the file is absent.
    std::string_view text_of(std::string_view path) const;

    std::map<std::string, std::string, std::less<>> m_texts;
};

} // namespace envpack
