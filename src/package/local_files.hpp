#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// A file or a folder on the build machine, as it is now.
class LocalFiles {
public:
    /// A link that leaves the folder is replaced with what it leads to, since that will not be on the
    /// target. `skip` is asked of each path relative to the folder.
    LocalFiles(const std::string& root, const std::function<bool(const std::string&)>& skip);

    /// The hash of the paths, modes and bytes.
    Digest digest() const;
    void write_to(LayerWriter& writer) const;
    void copy_to(const std::string& folder) const;

    struct Item {
        FileEntry entry;
        std::string source; ///< its path on the disk
    };
    const std::vector<Item>& items() const { return m_items; }

private:
    /// `name` is the path in the layer. `open_folders` are the real paths of the folders above it.
    void add(const std::string& source, const std::string& name, Strings& open_folders);

    std::function<bool(const std::string&)> m_skip;
    std::string m_root;
    std::vector<Item> m_items;
};

} // namespace envpack
