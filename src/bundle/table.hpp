#pragma once

#include "base/hash.hpp"
#include "base/rare.hpp"
#include "base/text.hpp"
#include "binary/binary_facts.hpp"
#include "patchers/site.hpp"

#include <map>

namespace envpack {

enum class FileType { file, link, folder };

/// A file whose mode has any of these is executable.
constexpr unsigned executable_bits = 0111;

/// The only modes that a bundle's files have.
constexpr unsigned file_mode(bool executable, bool is_private) {
    const unsigned mode = executable ? 0755 : 0644;
    return is_private ? mode & 0700U : mode;
}

/// A file as it is in its layer: unpatched, under the package's own path. An install holds one for each
/// file, so its size counts.
struct FileEntry {
    std::string path;
    FileType type = FileType::file;
    bool executable = false;
    bool is_private = false; ///< only the prefix's owner may read it
    uint64_t offset = 0;     ///< of its bytes in the layer's tar; hard links share one
    uint64_t size = 0;
    int64_t mtime = 0; ///< installed exactly, since bytecode is valid for one time only
    Digest sha256 = {};
    Rare<std::string> target = {}; ///< of a link
    Rare<Patches> patches = {};
    std::shared_ptr<const BinaryFacts> binary = {}; ///< "elf" in the table, on Windows too
};

/// A layer's files, sorted by path. Folders are listed only when they are empty.
using FileTable = std::vector<FileEntry>;

std::string encode_table(const FileTable& table);
/// Refuses unsafe paths, and files or sites outside `layer_size` bytes.
FileTable decode_table(std::string_view text, uint64_t layer_size);

/// These two refuse what `decode_table` would. `text_size` is the size of the encoded table.
void check_entry_count(size_t count);
void check_table(const FileTable& table, uint64_t text_size, uint64_t layer_size);

/// Null if it is absent.
const FileEntry* find_entry(const FileTable& table, std::string_view path);

} // namespace envpack
