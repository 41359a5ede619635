#include "pack/packed_layer.hpp"

#include "base/fs.hpp"
#include "patchers/prefix_scan.hpp"

namespace envpack {
namespace {

/// What the table does not tell of a file.
struct ScanState {
    const PackedFile* file;
    bool still_names_prefix = false;
};

/// The result must not outlive `file`.
std::unique_ptr<ByteSource> open_content(const PackedFile& file) {
    if (file.text) {
        return std::make_unique<MemorySource>(*file.text);
    }
    return std::make_unique<File>(File::open(file.source));
}

/// Fills in the entry of a regular file, which has only its path so far.
void scan_file(FileEntry& entry, ScanState& state, const Strings& prefixes) {
    const PackedFile& file = *state.file;
    const fs::Status status = fs::status(file.source, fs::Follow::yes);
    const std::unique_ptr<ByteSource> content = open_content(file);
    PrefixMentions mentions = find_mentions(*content, entry.path, prefixes);
    entry.executable = status.executable;
    entry.size = file.text ? file.text->size() : status.size;
    entry.sha256 = sha256(content->chunks());
    entry.patches = std::move(mentions.patches);
    state.still_names_prefix = mentions.has_more;
}

void write_files(const FileTable& table, const PackedFiles& files, LayerWriter& writer) {
    for (const FileEntry& entry : table) {
        if (entry.type == FileType::link) {
            writer.add(entry);
        } else {
            const std::unique_ptr<ByteSource> content = open_content(files.at(entry.path));
            writer.add(entry, content->chunks());
        }
    }
}

} // namespace

PackedLayer make_packed_layer(const PackedFiles& files, const Strings& prefixes, const LayerStore& store,
                              Workers& workers) {
    FileTable table;
    std::vector<ScanState> states; // one for each entry of the table
    table.reserve(files.size());
    states.reserve(files.size());
    for (const auto& [path, file] : files) {
        const FileType type = file.is_link() ? FileType::link : FileType::file;
        table.push_back({.path = path, .type = type, .target = file.target});
        states.push_back({.file = &file});
    }
    workers.for_each(table.size(), [&](size_t i) {
        if (table[i].type == FileType::file) {
            scan_file(table[i], states[i], prefixes);
        }
    });

    PackedLayer packed;
    for (size_t i = 0; i < table.size(); ++i) {
        if (states[i].still_names_prefix) {
            packed.still_naming_prefix.push_back(table[i].path);
        }
    }
    packed.layer = store.get("found " + encode_table(table),
                             [&](LayerWriter& writer) { write_files(table, files, writer); });
    return packed;
}

} // namespace envpack
