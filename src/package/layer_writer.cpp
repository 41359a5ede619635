#include "package/layer_writer.hpp"

#include "base/path.hpp"
#include "base/zstd.hpp"
#include "binary/elf.hpp"
#include "bundle/tar.hpp"
#include "known/frameworks.hpp"
#include "package/python_source.hpp"
#include "patchers/scan.hpp"

#include <utility>

namespace envpack {
namespace {

constexpr uint64_t frame_size = max_window;
constexpr int level = 6;
constexpr uint64_t spool_in_memory = 16 * mib;
constexpr int64_t fixed_time = 1'577'836'800; // 2020-01-01

/// Bytecode is valid while its source's size and time stay the same, so a source's time follows its content.
int64_t canonical_time(const FileEntry& entry) {
    return fixed_time + (entry.path.ends_with(".py") ? load<uint32_t>(entry.sha256.view()) >> 8U : 0);
}

void examine(FileEntry& entry, const ByteSource& file, const Scan& scan) {
    if (scan.kind == Scan::Kind::text) {
        entry.patches = scan_text(file, entry.path, scan.placeholder);
    } else if (scan.kind == Scan::Kind::binary) {
        entry.patches = scan_binary(file, scan.placeholder);
    } else if (scan.kind == Scan::Kind::wheel_script) {
        entry.patches = scan_wheel_script(file);
    }
    if (auto facts = read_elf(file)) {
        if (facts->uses_dl_sym && entry.patches.empty()) {
            for (const ByteEdit& edit : dl_sym_repair(file)) {
                entry.patches.sites.push_back({.kind = SiteKind::fixed,
                                               .offset = edit.offset,
                                               .original = edit.original,
                                               .replacement = edit.replacement});
            }
            facts->uses_dl_sym = entry.patches.empty();
        }
        entry.elf = std::make_shared<const ElfFacts>(std::move(*facts));
    }
}

void read_python_source(const std::string& path, std::string_view source, PackageFacts& facts) {
    if (std::string imports = unconditional_imports(source);
        !imports.empty() && is_utf8(imports) && is_utf8(path)) {
        facts.imports[path] = std::move(imports);
    }
    for (const Framework& framework : frameworks()) {
        if (has(framework.version_files, below_site_packages(path))) {
            facts.cuda = assigned_version(source, {"cuda", "cuda_version"});
            facts.cudnn = assigned_version(source, {"cudnn_version"});
        }
    }
}

} // namespace

LayerWriter::LayerWriter(const File& output, std::string scratch_folder, Workers& workers)
    : m_output(output), m_scratch_folder(std::move(scratch_folder)), m_workers(workers) {}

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
    Pending& pending = m_pending.emplace_back();
    pending.raw.swap(m_raw);
    pending.done = m_workers.offload([&pending] {
        pending.packed = pack_frame(pending.raw, level);
        std::string().swap(pending.raw);
    });
    store_frames(m_workers.count());
}

void LayerWriter::store_frames(size_t leave_pending) {
    while (m_pending.size() > leave_pending ||
           (!m_pending.empty() &&
            m_pending.front().done.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
        Pending& first = m_pending.front();
        first.done.get();
        m_output.write_at(m_written, first.packed.bytes);
        m_written += first.packed.bytes.size();
        m_layer.frames.push_back(std::move(first.packed.frame));
        m_pending.pop_front();
    }
}

Chunks LayerWriter::begin_entry(FileEntry& entry, const Chunks& content) {
    const tar::Type type = entry.type == FileType::file   ? tar::Type::file
                           : entry.type == FileType::link ? tar::Type::link
                                                          : tar::Type::folder;
    append(tar::padding(m_layer.size));
    append(tar::encode({entry.path, entry.size, type, entry.executable,
                        entry.mtime != 0 ? entry.mtime : fixed_time, entry.target}));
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
    add({std::move(path), FileType::file, executable == Executable::yes, 0, bytes.size()}, chunks_of(bytes),
        scan);
}

void LayerWriter::add_described(FileEntry entry, const Chunks& content) {
    for (const Chunks next = begin_entry(entry, content); entry.size > 0 && !next().empty();) {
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
        append(tar::encode({path, 0, tar::Type::hard_link, found->second.executable, fixed_time, original}));
    }
    FileEntry entry = found->second;
    entry.path = path;
    m_entries[path] = std::move(entry);
}

void LayerWriter::describe(FileEntry entry, const Chunks& content, const Scan& scan) {
    if (entry.type == FileType::file) {
        // Sites and ELF facts need to be read by position, so those files are kept aside while they pass.
        Sha256 hash;
        std::string in_memory;
        std::optional<File> on_disk;
        uint64_t size = 0;
        const bool is_python = entry.path.ends_with(".py") && entry.size <= spool_in_memory;
        bool keep = scan.kind != Scan::Kind::none || is_python;
        for (auto chunk = content(); !chunk.empty(); size += chunk.size(), chunk = content()) {
            hash.update(chunk);
            if (size < bytecode_header_size && entry.path.ends_with(".pyc")) {
                m_bytecode_headers[entry.path] += chunk.substr(0, bytecode_header_size - size);
            }
            keep = keep || (size == 0 && elf_magic.starts_with(chunk.substr(0, elf_magic.size())));
            if (keep && entry.size > spool_in_memory) {
                (on_disk ? *on_disk : on_disk.emplace(File::scratch(m_scratch_folder))).write_at(size, chunk);
            } else if (keep && size < spool_in_memory) {
                in_memory += chunk;
            }
        }
        if (size != entry.size) {
            throw Error(Exit::damaged,
                        fmt::format("{} has {} bytes instead of {}", entry.path, size, entry.size));
        }
        entry.sha256 = hash.finish();
        entry.mtime = entry.mtime != 0 ? entry.mtime : canonical_time(entry);
        if (is_python) {
            read_python_source(entry.path, in_memory, m_layer.facts);
        }
        if (on_disk) {
            examine(entry, *on_disk, scan);
        } else if (keep) {
            examine(entry, MemorySource(in_memory), scan);
        }
    }
    m_entries[entry.path] = entry;
}

Chunks LayerWriter::adopt(const Chunks& compressed) {
    m_layer.adopted = true;
    m_layer.frames.emplace_back();
    const auto block = std::make_shared<Sha256>();
    const Chunks decoded = zstd::decompress([this, compressed, block] {
        const std::string_view chunk = compressed();
        m_output.write_at(m_written, chunk);
        Frame& frame = m_layer.frames.back();
        for (std::string_view rest = chunk; !rest.empty();) {
            const std::string_view piece = rest.substr(0, block_size - m_written % block_size);
            block->update(piece);
            rest.remove_prefix(piece.size());
            frame.size = m_written += piece.size();
            if (m_written % block_size == 0) {
                frame.blocks.push_back(std::exchange(*block, Sha256()).finish());
            }
        }
        if (chunk.empty() && m_written % block_size != 0) {
            frame.blocks.push_back(block->finish());
        }
        return chunk;
    });
    m_adopted = [this, decoded] {
        const std::string_view chunk = decoded();
        m_layer.frames.back().raw_size = m_layer.size += chunk.size();
        return chunk;
    };
    return m_adopted;
}

void LayerWriter::write_bare(std::string_view bytes) {
    m_layer.bare_size = bytes.size();
    append(bytes);
}

void LayerWriter::restart() {
    m_pending.clear();
    m_layer = {};
    m_entries.clear();
    m_bytecode_headers.clear();
    m_raw.clear();
    m_written = 0;
    m_adopted = {};
    m_output.truncate(0);
}

/// Spares the build a second pass over a package whose bytecode is all valid (PEP 552).
void LayerWriter::judge_bytecode() {
    for (const auto& [name, header] : m_bytecode_headers) {
        const auto source = m_entries.find(source_of_bytecode(name));
        if (source == m_entries.end() || load<uint32_t>(header, 4) != 0 ||
            load<uint32_t>(header, 8) != source->second.mtime ||
            load<uint32_t>(header, 12) != source->second.size) {
            m_layer.facts.doubtful_bytecode.push_back(name);
        }
    }
}

Layer LayerWriter::finish() {
    judge_bytecode();
    while (m_adopted && !m_adopted().empty()) { // a tar reader stops before the last zeros
    }
    append(tar::padding(m_layer.size) + (m_adopted || m_layer.bare_size != 0 ? "" : tar::end_of_archive()));
    if (!m_raw.empty()) {
        end_frame();
    }
    store_frames(0);

    for (auto& [name, entry] : m_entries) {
        const auto below = m_entries.lower_bound(name + "/");
        if (entry.type != FileType::folder || below == m_entries.end() || !path::within(below->first, name)) {
            m_layer.table.push_back(std::move(entry));
        }
    }
    const std::string text = encode_table(m_layer.table);
    const PackedFrame packed = pack_frame(text + tar::padding(text.size()), level);
    m_output.write_at(m_written, packed.bytes);
    m_layer.table_size = text.size();
    m_layer.table_frame = packed.frame;
    return std::move(m_layer);
}

} // namespace envpack
