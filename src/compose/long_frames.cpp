#include "compose/long_frames.hpp"

#include "base/report.hpp"

#include <utility>

namespace envpack {
namespace {

/// The same files, in the frames that envpack itself writes.
LayerPtr recompressed(const Layer& layer, const LayerStore& store) {
    std::vector<const FileEntry*> entries;
    for (const FileEntry& entry : layer.table) {
        entries.push_back(&entry);
    }
    return store.subset(layer, entries);
}

/// A layer's id follows from its content, so after a change every package must be given its layers anew.
void renew_layer_ids(Draft& draft) {
    const auto by_old_id = std::exchange(draft.layers, {});
    for (Package& package : draft.index.packages) {
        std::vector<LayerUse> old_uses = std::exchange(package.layers, {});
        for (LayerUse& use : old_uses) {
            draft.add_layer(package, by_old_id.at(use.id), std::move(use.placement));
        }
    }
}

} // namespace

void split_long_frames(Draft& draft, uint64_t limit, const LayerStore& store, Workers& workers) {
    Strings long_ids;
    uint64_t total_size = 0;
    for (const auto& [id, layer] : draft.layers) {
        if (layer->adopted && layer->size > limit) {
            long_ids.push_back(id);
            total_size += layer->size;
        }
    }
    if (long_ids.empty()) {
        return;
    }
    report::Progress progress(
        fmt::format("Compressing {} in small frames", counted(long_ids.size(), "package")), total_size);
    workers.for_each(long_ids.size(), [&](size_t i) {
        LayerPtr& layer = draft.layers.at(long_ids[i]);
        const uint64_t size = layer->size;
        layer = recompressed(*layer, store);
        progress.add(static_cast<int64_t>(size));
    });
    renew_layer_ids(draft);
}

} // namespace envpack
