#include "compose/long_frames.hpp"

#include "base/report.hpp"

namespace envpack {

void split_long_frames(Draft& draft, uint64_t limit, const LayerStore& store, Workers& workers) {
    std::vector<std::pair<std::string, LayerPtr>> chosen;
    uint64_t total = 0;
    for (const auto& [id, layer] : draft.layers) {
        if (layer->adopted && layer->size > limit) {
            chosen.emplace_back(id, layer);
            total += layer->size;
        }
    }
    if (chosen.empty()) {
        return;
    }
    report::Progress progress(
        fmt::format("Compressing {} in small frames", counted(chosen.size(), "package")), total);
    workers.for_each(chosen.size(), [&](size_t i) {
        const LayerPtr whole = chosen[i].second;
        std::vector<const FileEntry*> entries;
        for (const FileEntry& entry : whole->table) {
            entries.push_back(&entry);
        }
        chosen[i].second = store.subset(*whole, entries);
        progress.add(static_cast<int64_t>(whole->size));
    });

    const std::map<std::string, LayerPtr> successors(chosen.begin(), chosen.end());
    auto before = std::exchange(draft.layers, {});
    for (Package& package : draft.index.packages) {
        for (LayerUse& use : std::exchange(package.layers, {})) {
            const auto split = successors.find(use.id);
            draft.add_layer(package, split == successors.end() ? before.at(use.id) : split->second,
                            std::move(use.placement));
        }
    }
}

} // namespace envpack
