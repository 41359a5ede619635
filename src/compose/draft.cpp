#include "compose/draft.hpp"

#include "bundle/tar.hpp"

namespace envpack {

void Draft::add_layer(Package& package, const LayerPtr& layer, Placement placement) {
    if (layer->table.empty()) {
        return;
    }
    const std::string name = replace_all(percent_encode(package.name, "-_."), "%", "").substr(0, 60);
    const std::string id = fmt::format("{}-{}", name, layer->table_frame.blocks.at(0).hex().substr(0, 16));
    layers[id] = layer;
    if (!layer->facts.cuda.empty()) {
        package.cuda = layer->facts.cuda;
        package.cudnn = layer->facts.cudnn;
    }
    package.layers.push_back({id, std::move(placement)});
}

Tables Draft::tables() const {
    Tables all;
    for (const auto& [id, layer] : layers) {
        all[id] = {layer, &layer->table};
    }
    return all;
}

void GeneratedFiles::add(const std::string& path, std::string bytes, Executable executable, Scan scan) {
    const FileEntry entry{path, FileType::file, executable == Executable::yes, 0, bytes.size()};
    m_items[path] = {entry, std::move(bytes), std::move(scan)};
}

void GeneratedFiles::add_link(const std::string& path, const std::string& target) {
    m_items[path] = {{.path = path, .type = FileType::link, .target = target}};
}

LayerPtr GeneratedFiles::layer(const LayerStore& store) const {
    std::string recipe = "generated";
    for (const auto& [path, item] : m_items) {
        recipe += fmt::format("\n{} {} {} {}", path, item.entry.executable, item.entry.target,
                              sha256(item.bytes).hex());
    }
    return store.get(recipe, [&](LayerWriter& writer) {
        for (const auto& [path, item] : m_items) {
            writer.add(item.entry, chunks_of(item.bytes), item.scan);
        }
    });
}

std::vector<MemberContent> Draft::contents(const LayerPtr& offline) const {
    std::vector<MemberContent> all;
    for (const auto& [id, layer] : layers) {
        all.push_back(layer->table_content(id));
    }
    if (offline) {
        all.push_back(offline->bare_content(offline_member, Executable::yes));
    }
    for (const auto& [id, layer] : layers) {
        all.push_back(layer->data_content(id));
    }
    return all;
}

} // namespace envpack
