#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"
#include "patchers/site.hpp"

#include <map>

namespace envpack {

/// How many of a library's fatbin containers hold each set of code. A set reads "ptx_80:7.8 sm_70 sm_90a",
/// where 7.8 is the PTX's version, and ends in "zstd" if it is compressed so.
using GpuCode = std::map<std::string, uint64_t>;

/// What the dynamic loader reads from an x86-64 program or library.
struct ElfFacts {
    std::string interpreter; ///< set for programs
    std::string soname;
    Strings needed;
    Strings rpath;
    Strings runpath;
    std::map<std::string, Strings> versions_needed; ///< by library
    Strings versions_defined;
    bool executable_stack = false;
    bool uses_dl_sym = false; ///< and could not be repaired
    GpuCode gpu_code = {};
    bool is_module = false; ///< it has a PyInit_ symbol

    bool operator==(const ElfFacts&) const = default;
};

enum class FileType { file, link, folder };

/// A file as it is in its layer: unpatched, under the package's own path.
struct FileEntry {
    std::string path;
    FileType type = FileType::file;
    bool executable = false;
    uint64_t offset = 0; ///< of its bytes in the layer's tar; hard links share one
    uint64_t size = 0;
    int64_t mtime = 0; ///< installed exactly, since bytecode is valid for one time only
    Digest sha256 = {};
    std::string target = {}; ///< of a link
    Patches patches = {};
    std::shared_ptr<const ElfFacts> elf = {};
};

/// A layer's files, sorted by path. Folders are listed only when they are empty.
using FileTable = std::vector<FileEntry>;

std::string encode_table(const FileTable& table);
/// Refuses unsafe paths, and files or sites outside `layer_size` bytes.
FileTable decode_table(std::string_view text, uint64_t layer_size);

/// Nothing if it is absent.
const FileEntry* find_entry(const FileTable& table, std::string_view path);

} // namespace envpack
