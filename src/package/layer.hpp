#pragma once

#include "bundle/table.hpp"
#include "bundle/writer.hpp"

namespace envpack {

/// A Python distribution, as its METADATA describes it.
struct Distribution {
    std::string name;
    std::string version;
    std::string license;
    Strings extras; ///< its Provides-Extra lines, and the Requires-Dist lines that depend on an extra
};

/// What a package says of itself. Only the build needs it.
struct PackageFacts {
    std::string conda_index; ///< info/index.json; empty unless it is a conda package
    bool noarch_python = false;
    std::string dist_info; ///< a wheel's folder of that name
    Strings entry_points;
    Strings graphical_entry_points; ///< those of them that want no console
    std::vector<Distribution> distributions;
    std::map<std::string, std::string> imports; ///< by source; see `unconditional_imports`
    std::string cuda;                           ///< these two are as in `Package`
    std::string cudnn;
    std::map<std::string, Strings> exports; ///< by ELF file, those of `standard_library_symbols` that it has
    Strings doubtful_bytecode;              ///< .pyc files whose header is not their source's time and size
    /// The programs and libraries that are for another kind of machine, each with that machine's name.
    std::map<std::string, std::string> foreign_binaries;
};

/// One package's files, compressed once and kept in the cache. It depends on no other package.
struct Layer {
    std::string key;
    std::string file;
    uint64_t size = 0;      ///< of its tar
    uint64_t bare_size = 0; ///< if it holds no tar but one file's bytes, their number
    std::vector<Frame> frames;
    uint64_t table_size = 0;
    Frame table_frame;        ///< follows `frames` in the file
    bool adopted = false;     ///< the frames are a .conda file's own
    bool is_nameless = false; ///< it holds one file, for any package; see file_layer.hpp
    bool is_stored = false;   ///< its frames are not in `file`, and `open_stored` gives them
    std::function<std::unique_ptr<ByteSource>()> open_stored;
    PackageFacts facts;
    FileTable table;

    /// Of `table_frame`, in `file`.
    uint64_t table_offset() const { return is_stored ? 0 : packed_size(frames); }

    /// These three describe the layer as members of a bundle: its bare file, its table and its tar.
    MemberContent bare_content(std::string_view name, Executable executable) const;
    MemberContent table_content(std::string_view id) const;
    MemberContent data_content(std::string_view id) const;

    /// Calls `use` with the bytes of each of `entries`, in the layer's order, decoding only the frames
    /// that hold them. Of entries that share their bytes, each but the first gets an empty stream.
    void read(std::vector<const FileEntry*> entries,
              const std::function<void(const FileEntry&, const Chunks&)>& use) const;
};
using LayerPtr = std::shared_ptr<const Layer>;

} // namespace envpack
