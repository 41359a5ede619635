#include "package/layer_store.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

namespace envpack {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Distribution, name, version, license, extras)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackageFacts, conda_index, noarch_python, dist_info, entry_points,
                                   graphical_entry_points, distributions, imports, cuda, cudnn, exports,
                                   doubtful_bytecode, foreign_binaries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, size, bare_size, frames, table_size, table_frame, adopted,
                                   is_nameless, is_stored, facts)

namespace {

/// Raise it when the same input gives another layer or other facts.
constexpr int layer_version = 9;
constexpr uint64_t footer_size = sizeof(Digest) + sizeof(uint64_t);
constexpr uint64_t max_description_size = 64 * mib;

/// The JSON near the end of a layer's file.
std::string read_description(const File& file) {
    const uint64_t end = file.size() - footer_size;
    const std::string footer = file.slice(end, footer_size);
    const auto length = load<uint64_t>(footer, sizeof(Digest));
    std::string description;
    if (length <= std::min(end, max_description_size)) {
        description = file.slice(end - length, length);
    }
    if (!footer.starts_with(sha256(description).view())) {
        throw Error(Exit::damaged, "its description is damaged");
    }
    return description;
}

void append_description(const File& file, const Layer& layer) {
    const std::string description = dump_json(layer);
    const std::string footer = bytes_of(sha256(description)) + bytes_of<uint64_t>(description.size());
    file.write_at(file.size(), description + footer);
}

Layer load_layer(const File& file) {
    Layer layer = read_json(read_description(file), "its description", Exit::damaged,
                            [](const Json& json) { return json.get<Layer>(); });
    const Chunks padded_table = decode_frame(file, layer.table_offset(), layer.table_frame);
    std::string text = read_all(padded_table, layer.table_frame.raw_size, "its table");
    text.resize(layer.table_size);
    layer.table = decode_table(text, layer.size);
    return layer;
}

void write_subset(const Layer& layer, const std::vector<const FileEntry*>& kept, LayerWriter& writer) {
    writer.facts() = layer.facts;
    // Hard links share their offset, so they come one after another.
    const FileEntry* last_with_bytes = nullptr;
    layer.read(kept, [&](const FileEntry& entry, const Chunks& content) {
        if (entry.size == 0) {
            writer.add_described(entry, content);
        } else if (last_with_bytes != nullptr && last_with_bytes->offset == entry.offset) {
            writer.add_hard_link(entry.path, last_with_bytes->path);
        } else {
            writer.add_described(entry, content);
            last_with_bytes = &entry;
        }
    });
}

} // namespace

LayerStore::LayerStore(std::string folder, std::string scratch_folder, Workers& workers,
                       const Platform& platform)
    : m_folder(std::move(folder)), m_scratch_folder(std::move(scratch_folder)), m_workers(workers),
      m_platform(platform) {}

std::string LayerStore::key_of(std::string_view recipe) const {
    const bool is_default =
        &m_platform == &platforms().front(); // whose keys are older than the other platforms
    return sha256(fmt::format("{}{} {}", layer_version, is_default ? "" : m_platform.subdir, recipe)).hex();
}

LayerPtr LayerStore::find(std::string_view recipe) const {
    const std::string key = key_of(recipe);
    const std::string file = path::join(m_folder, key);
    if (!fs::is_readable(file)) { // it is absent, or another user's with a private file
        return nullptr;
    }
    try {
        auto layer = std::make_shared<Layer>(load_layer(File::open(file)));
        layer->key = key;
        layer->file = file;
        fs::touch(file); // `cache --prune` goes by the last use
        return layer;
    } catch (const Error& error) {
        const bool can_be_made_again = error.code() == Exit::damaged || !fs::is_readable(file);
        if (!can_be_made_again) {
            throw;
        }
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
    LayerWriter writer(output.file(), m_scratch_folder, m_workers, m_platform);
    make(writer);
    auto layer = std::make_shared<Layer>(writer.finish());
    layer->key = key;
    layer->file = file;
    append_description(output.file(), *layer);
    output.commit(Sync::no);
    return layer;
}

LayerPtr LayerStore::subset(const Layer& layer, const std::vector<const FileEntry*>& kept) const {
    std::string recipe = "subset " + layer.key;
    for (const FileEntry* entry : kept) {
        const ptrdiff_t number = entry - layer.table.data();
        recipe += fmt::format(" {}", number);
    }
    return get(recipe, [&](LayerWriter& writer) { write_subset(layer, kept, writer); });
}

} // namespace envpack
