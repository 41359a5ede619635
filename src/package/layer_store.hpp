#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// The cache of layers. Each is one file, so that it appears with one rename:
///
///     frames | the table's frame | JSON about both | SHA-256 of that JSON | u64 length of that JSON
///
/// The JSON and the table are checked on loading, and the frames whenever they are read.
class LayerStore {
public:
    /// Only the programs and libraries of `platform` are read as such.
    LayerStore(std::string folder, std::string scratch_folder, Workers& workers,
               const Platform& platform = native_platform());

    const std::string& scratch_folder() const { return m_scratch_folder; }
    Workers& workers() const { return m_workers; }

    /// `recipe` names everything that the layer's content depends on. Null if it is absent or damaged.
    LayerPtr find(std::string_view recipe) const;
    /// The same, or else what `make` writes.
    LayerPtr get(std::string_view recipe, const std::function<void(LayerWriter&)>& make) const;

    /// `layer` with only the `kept` entries.
    LayerPtr subset(const Layer& layer, const std::vector<const FileEntry*>& kept) const;

private:
    std::string key_of(std::string_view recipe) const;

    std::string m_folder;
    std::string m_scratch_folder;
    Workers& m_workers;
    const Platform& m_platform;
};

} // namespace envpack
