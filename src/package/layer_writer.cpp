#include "package/layer_writer.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/zstd.hpp"
#include "bundle/tar.hpp"

#include <chrono>
#include <utility>

namespace envpack {
namespace {

constexpr uint64_t frame_size = max_window;
constexpr int layer_level = 6;
constexpr int64_t fixed_time = 1'577'836'800; // 2020-01-01

/// Whether a .pyc file's header names that source's time and size (PEP 552).
bool is_bytecode_of(std::string_view header, const FileEntry& source) {
    const auto flags = load<uint32_t>(header, 4);
    const auto source_mtime = load<uint32_t>(header, 8);
    const auto source_size = load<uint32_t>(header, 12);
    return flags == 0 && source_mtime == source.mtime && source_size == source.size;
}

tar::Type tar_type_of(FileType type) {
    if (type == FileType::link) {
        return tar::Type::link;
    }
    if (type == FileType::folder) {
        return tar::Type::folder;
    }
    return tar::Type::file;
}

bool is_ready(const std::future<void>& work) {
    return work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool has_entry_below(const std::map<std::string, FileEntry>& entries, const std::string& folder) {
    const auto next = entries.lower_bound(folder + "/");
    return next != entries.end() && path::within(next->first, folder);
}

} // namespace

int64_t canonical_time(const FileEntry& entry) {
    if (!entry.path.ends_with(".py")) {
        return fixed_time;
    }
    const uint32_t seconds = load<uint32_t>(entry.sha256.view()) >> 8U; // 24 bits, or up to 194 days
    return fixed_time + seconds;
}

std::string tar_header_of(const FileEntry& entry) {
    return tar::encode({.name = entry.path,
                        .size = entry.size,
                        .type = tar_type_of(entry.type),
                        .executable = entry.executable,
                        .is_private = entry.is_private,
                        .mtime = entry.mtime != 0 ? entry.mtime : fixed_time,
                        .target = *entry.target});
}

LayerWriter::LayerWriter(const File& output, std::string scratch_folder, Workers& workers,
                         const Platform& platform)
    : m_output(output), m_scratch_folder(std::move(scratch_folder)), m_workers(workers),
      m_platform(platform) {}

void LayerWriter::append(std::string_view bytes) {
    m_layer.size += bytes.size();
    while (!bytes.empty()) {
        if (m_raw.size() > mib) {
            m_raw.reserve(frame_size); // address space only, and no copy while it grows
        }
        const size_t count = std::min(bytes.size(), frame_size - m_raw.size());
        m_raw.append(bytes.substr(0, count));
        bytes.remove_prefix(count);
        if (m_raw.size() == frame_size) {
            end_frame();
        }
    }
}

void LayerWriter::end_frame() {
    PendingFrame& pending = m_pending.emplace_back();
    pending.raw.swap(m_raw);
    pending.done = m_workers.offload([&pending] {
        pending.packed = pack_frame(pending.raw, layer_level);
        std::string().swap(pending.raw); // frees its memory, which `clear` would not
    });
    store_frames(m_workers.count());
}

void LayerWriter::store_frames(size_t leave_pending) {
    while (!m_pending.empty()) {
        PendingFrame& first = m_pending.front();
        if (m_pending.size() <= leave_pending && !is_ready(first.done)) {
            break;
        }
        first.done.get();
        m_output.write_at(m_written, first.packed.bytes);
        m_written += first.packed.bytes.size();
        m_layer.frames.push_back(std::move(first.packed.frame));
        m_pending.pop_front();
    }
}

void LayerWriter::keep_output_private() {
    if (m_is_output_private) {
        return;
    }
    fs::Permissions permissions = fs::status(m_output).permissions;
    permissions.mode = file_mode(/*executable=*/false, /*is_private=*/true);
    fs::set_permissions(m_output.path(), permissions);
    m_is_output_private = true;
}

Chunks LayerWriter::begin_entry(FileEntry& entry, const Chunks& content) {
    if (entry.is_private) {
        keep_output_private();
    }
    append(tar::padding(m_layer.size));
    append(tar_header_of(entry));
    entry.offset = m_layer.size;
    return [this, &content] {
        const std::string_view chunk = content();
        append(chunk);
        return chunk;
    };
}

void LayerWriter::add(FileEntry entry, const Chunks& content, const Scan& scan) {
    const Chunks appended = begin_entry(entry, content);
    describe(std::move(entry), appended, scan);
}

void LayerWriter::add_bytes(std::string path, std::string_view bytes, Executable executable,
                            const Scan& scan) {
    FileEntry entry{
        .path = std::move(path), .executable = executable == Executable::yes, .size = bytes.size()};
    add(std::move(entry), chunks_of(bytes), scan);
}

void LayerWriter::add_described(FileEntry entry, const Chunks& content) {
    const Chunks appended = begin_entry(entry, content);
    if (entry.size > 0) {
        read_to_end(appended);
    }
    m_entries[entry.path] = entry;
}

void LayerWriter::add_hard_link(const std::string& path, const std::string& original) {
    const auto found = m_entries.find(original);
    if (found == m_entries.end()) {
        throw Error(Exit::damaged, fmt::format("its member {} is a hard link to {}, which it does not hold",
                                               path, original));
    }
    if (!m_layer.adopted) {
        append(tar::padding(m_layer.size));
        append(tar::encode({.name = path,
                            .type = tar::Type::hard_link,
                            .executable = found->second.executable,
                            .is_private = found->second.is_private,
                            .mtime = fixed_time,
                            .target = original}));
    }
    FileEntry entry = found->second;
    entry.path = path;
    m_entries[path] = std::move(entry);
}

bool LayerWriter::add_if_repeated(const FileEntry& entry, const Digest& digest) {
    constexpr uint64_t least_size = 4 * kib; // compression finds smaller repeats
    if (entry.size < least_size || entry.path.ends_with(".py") || entry.path.ends_with(".pyc")) {
        return false;
    }
    const std::string key = fmt::format("{} {} {}", digest.hex(), entry.executable, entry.is_private);
    const auto [first, is_new] = m_first_paths.try_emplace(key, entry.path);
    if (!is_new) {
        add_hard_link(entry.path, first->second);
    }
    return !is_new;
}

void LayerWriter::describe(FileEntry entry, const Chunks& content, const Scan& scan) {
    if (entry.type == FileType::file) {
        const bool is_bytecode = entry.path.ends_with(".pyc");
        FileScanner scanner(entry, scan, m_scratch_folder, m_platform);
        for (auto chunk = content(); !chunk.empty(); chunk = content()) {
            if (is_bytecode && scanner.size() < bytecode_header_size) {
                m_bytecode_headers[entry.path] += chunk.substr(0, bytecode_header_size - scanner.size());
            }
            scanner.add(chunk);
        }
        scanner.finish(m_layer.facts);
        if (entry.mtime == 0) {
            entry.mtime = canonical_time(entry);
        }
    }
    m_entries[entry.path] = entry;
}

void LayerWriter::store_adopted(std::string_view chunk, Sha256& block) {
    Frame& frame = m_layer.frames.back();
    m_output.write_at(m_written, chunk);
    std::string_view rest = chunk;
    while (!rest.empty()) {
        const uint64_t left_in_block = block_size - m_written % block_size;
        const std::string_view piece = rest.substr(0, left_in_block);
        block.update(piece);
        rest.remove_prefix(piece.size());
        m_written += piece.size();
        if (piece.size() == left_in_block) {
            frame.blocks.push_back(block.finish());
            block = Sha256();
        }
    }
    frame.size = m_written;
    const bool ends_inside_block = chunk.empty() && m_written % block_size != 0;
    if (ends_inside_block) {
        frame.blocks.push_back(block.finish());
    }
}

Chunks LayerWriter::adopt(const Chunks& compressed) {
    m_layer.adopted = true;
    m_layer.frames.emplace_back();
    const auto block = std::make_shared<Sha256>();
    const Chunks stored = [this, compressed, block] {
        const std::string_view chunk = compressed();
        store_adopted(chunk, *block);
        return chunk;
    };
    const Chunks decoded = zstd::decompress(stored);
    m_adopted = [this, decoded] {
        const std::string_view chunk = decoded();
        m_layer.size += chunk.size();
        m_layer.frames.back().raw_size = m_layer.size;
        return chunk;
    };
    return m_adopted;
}

void LayerWriter::write_bare(std::string_view bytes) {
    m_layer.bare_size = bytes.size();
    append(bytes);
}

void LayerWriter::describe_stored(FileEntry entry, std::vector<Frame> frames) {
    m_layer.is_stored = true;
    m_layer.size = raw_size(frames);
    m_layer.frames = std::move(frames);
    entry.offset = tar_header_of(entry).size();
    entry.mtime = canonical_time(entry);
    m_entries[entry.path] = entry;
}

void LayerWriter::restart() {
    m_pending.clear();
    m_layer = {};
    m_entries.clear();
    m_bytecode_headers.clear();
    m_first_paths.clear();
    m_raw.clear();
    m_written = 0;
    m_adopted = {};
    m_output.truncate(0);
}

/// Spares the build a second pass over a package whose bytecode is all valid.
void LayerWriter::note_doubtful_bytecode() {
    for (const auto& [name, header] : m_bytecode_headers) {
        const auto source = m_entries.find(source_of_bytecode(name));
        if (source == m_entries.end() || !is_bytecode_of(header, source->second)) {
            m_layer.facts.doubtful_bytecode.push_back(name);
        }
    }
}

void LayerWriter::end_frames() {
    if (m_layer.adopted) {
        read_to_end(m_adopted); // a tar reader stops before the last zeros
    }
    append(tar::padding(m_layer.size));
    const bool is_own_tar = !m_layer.adopted && !m_layer.is_stored && m_layer.bare_size == 0;
    if (is_own_tar) {
        append(tar::end_of_archive());
    }
    if (!m_raw.empty()) {
        end_frame();
    }
    store_frames(0);
}

void LayerWriter::write_table() {
    for (auto& [name, entry] : m_entries) {
        const bool is_implied = entry.type == FileType::folder && has_entry_below(m_entries, name);
        if (!is_implied) {
            m_layer.table.push_back(std::move(entry));
        }
    }
    const std::string text = encode_table(m_layer.table);
    const PackedFrame packed = pack_frame(text + tar::padding(text.size()), layer_level);
    m_output.write_at(m_written, packed.bytes);
    m_layer.table_size = text.size();
    m_layer.table_frame = packed.frame;
}

Layer LayerWriter::finish() {
    note_doubtful_bytecode();
    end_frames();
    write_table();
    return std::move(m_layer);
}

} // namespace envpack
