#include "package/layer_store.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

namespace envpack {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Distribution, name, version, license, extras)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackageFacts, conda_index, noarch_python, dist_info, entry_points,
                                   distributions, imports, cuda, cudnn, doubtful_bytecode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, size, bare_size, frames, table_size, table_frame, adopted, facts)

namespace {

/// Raise it when the same input gives another layer or other facts.
constexpr int layer_version = 4;
constexpr uint64_t footer_size = sizeof(Digest) + sizeof(uint64_t);

std::string key_of(std::string_view recipe) {
    return sha256(fmt::format("{} {}", layer_version, recipe)).hex();
}

Layer load_layer(const File& file) {
    const uint64_t end = file.size() - footer_size;
    const std::string footer = file.slice(end, footer_size);
    const auto length = load<uint64_t>(footer, sizeof(Digest));
    const std::string about = length <= std::min(end, 64 * mib) ? file.slice(end - length, length) : "";
    if (!footer.starts_with(sha256(about).view())) {
        throw Error(Exit::damaged, "its description is damaged");
    }
    Layer layer = read_json(about, "its description", Exit::damaged,
                            [](const Json& json) { return json.get<Layer>(); });
    std::string text = read_all(decode_frame(file, packed_size(layer.frames), layer.table_frame),
                                layer.table_frame.raw_size, "its table");
    text.resize(layer.table_size);
    layer.table = decode_table(text, layer.size);
    return layer;
}

} // namespace

LayerStore::LayerStore(std::string folder, std::string scratch_folder, Workers& workers)
    : m_folder(std::move(folder)), m_scratch_folder(std::move(scratch_folder)), m_workers(workers) {}

LayerPtr LayerStore::find(std::string_view recipe) const {
    const std::string key = key_of(recipe);
    const std::string file = path::join(m_folder, key);
    if (!fs::exists(file)) {
        return nullptr;
    }
    try {
        auto layer = std::make_shared<Layer>(load_layer(File::open(file)));
        layer->key = key;
        layer->file = file;
        fs::touch(file); // `cache --prune` goes by the last use
        return layer;
    } catch (const Error& error) {
        report::warn(
            fmt::format("the cached layer {} is damaged, and is made again: {}", file, error.what()));
        fs::discard(file);
        return nullptr;
    }
}

LayerPtr LayerStore::get(std::string_view recipe, const std::function<void(LayerWriter&)>& make) const {
    if (LayerPtr found = find(recipe)) {
        return found;
    }
    const std::string key = key_of(recipe);
    const std::string file = path::join(m_folder, key);
    AtomicFile output(file);
    LayerWriter writer(output.file(), m_scratch_folder, m_workers);
    make(writer);
    auto layer = std::make_shared<Layer>(writer.finish());
    layer->key = key;
    layer->file = file;
    const std::string about = dump_json(*layer);
    output.file().write_at(output.file().size(),
                           about + std::string(sha256(about).view()) + bytes_of<uint64_t>(about.size()));
    output.commit(Sync::no);
    return layer;
}

LayerPtr LayerStore::subset(const Layer& layer, const std::vector<const FileEntry*>& kept) const {
    std::string recipe = "subset " + layer.key;
    for (const FileEntry* entry : kept) {
        recipe += fmt::format(" {}", entry - layer.table.data());
    }
    return get(recipe, [&](LayerWriter& writer) {
        writer.facts() = layer.facts;
        const FileEntry* previous = nullptr;
        layer.read(kept, [&](const FileEntry& entry, const Chunks& content) {
            if (entry.size > 0 && previous != nullptr && previous->offset == entry.offset) {
                writer.add_hard_link(entry.path, previous->path);
            } else {
                writer.add_described(entry, content);
                previous = entry.size > 0 ? &entry : previous;
            }
        });
    });
}

} // namespace envpack
