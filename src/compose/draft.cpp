#include "compose/draft.hpp"

#include "bundle/tar.hpp"

namespace envpack {
namespace {

/// The package's name, made safe for a file name, and the start of the hash of the layer's file table.
std::string layer_id_of(const Package& package, const Layer& layer) {
    constexpr size_t max_name_length = 60;
    constexpr size_t hash_length = 16;
    const std::string encoded = layer.is_nameless ? "file" : percent_encode(package.name, "-_.");
    const std::string name = replace_all(encoded, "%", "");
    const std::string hash = layer.table_frame.blocks.at(0).hex();
    return fmt::format("{}-{}", name.substr(0, max_name_length), hash.substr(0, hash_length));
}

} // namespace

void Draft::add_layer(Package& package, const LayerPtr& layer, Placement placement) {
    if (layer->table.empty()) {
        return;
    }
    checked_for_writing("bundle " + package.label(),
                        [&] { check_table(layer->table, layer->table_size, layer->size); });
    const std::string id = layer_id_of(package, *layer);
    layers[id] = layer;
    if (!layer->facts.cuda.empty()) {
        package.cuda = layer->facts.cuda;
        package.cudnn = layer->facts.cudnn;
    }
    package.layers.push_back({.id = id, .placement = std::move(placement)});
}

Tables Draft::tables() const {
    Tables all;
    for (const auto& [id, layer] : layers) {
        all[id] = std::shared_ptr<const FileTable>(layer, &layer->table); // it keeps the layer alive
    }
    return all;
}

Plan Draft::plan() const {
    return checked_for_writing("bundle " + index.name, [&] { return make_plan(index, tables()); });
}

std::vector<MemberContent> Draft::contents(const LayerPtr& offline) const {
    std::vector<MemberContent> all;
    for (const auto& [id, layer] : layers) {
        all.push_back(layer->table_content(id));
    }
    if (offline) {
        all.push_back(offline->bare_content(index.installer_member(), Executable::yes));
    }
    for (const auto& [id, layer] : layers) {
        all.push_back(layer->data_content(id));
    }
    return all;
}

void GeneratedFiles::add(const std::string& path, std::string bytes, Executable executable, Scan scan) {
    const FileEntry entry{.path = path,
                          .type = FileType::file,
                          .executable = executable == Executable::yes,
                          .size = bytes.size()};
    m_items[path] = {.entry = entry, .bytes = std::move(bytes), .scan = std::move(scan)};
}

void GeneratedFiles::add_link(const std::string& path, const std::string& target) {
    m_items[path] = {.entry = {.path = path, .type = FileType::link, .target = target}};
}

void GeneratedFiles::add_folder(const std::string& path) {
    m_items[path] = {.entry = {.path = path, .type = FileType::folder}};
}

LayerPtr GeneratedFiles::layer(const LayerStore& store) const {
    std::string recipe = "generated";
    for (const auto& [path, item] : m_items) {
        recipe += fmt::format("\n{} {} {} {} {}", path, static_cast<int>(item.entry.type),
                              item.entry.executable, *item.entry.target, sha256(item.bytes).hex());
    }
    return store.get(recipe, [&](LayerWriter& writer) {
        for (const auto& [path, item] : m_items) {
            writer.add(item.entry, chunks_of(item.bytes), item.scan);
        }
    });
}

} // namespace envpack
