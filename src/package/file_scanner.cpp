#include "package/file_scanner.hpp"

#include "base/path.hpp"
#include "binary/binary.hpp"
#include "binary/elf_exports.hpp"
#include "known/frameworks.hpp"
#include "known/standard_modules.hpp"
#include "package/python_source.hpp"
#include "patchers/scan.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_size_in_memory = 16 * mib;

/// The first chunk may be shorter than the magic number.
bool may_be_binary(std::string_view first_chunk, const Platform& platform) {
    const auto may_start_with = [&](std::string_view magic) {
        return magic.starts_with(first_chunk.substr(0, magic.size()));
    };
    return may_start_with(elf_magic) || (platform.is_windows() && may_start_with(pe_magic));
}

Patches with_dl_sym_repair(const ByteSource& file, Patches patches) {
    for (const ByteEdit& edit : dl_sym_repair(file)) {
        patches.sites.push_back({.kind = SiteKind::fixed,
                                 .offset = edit.offset,
                                 .original = edit.original,
                                 .replacement = edit.replacement});
    }
    return patches;
}

void note_if_foreign(const std::string& path, const ByteSource& file, const Platform& platform,
                     PackageFacts& facts) {
    const std::string_view machine = foreign_machine_of(file, platform);
    if (!machine.empty() && is_utf8(path)) { // the facts are stored as JSON
        facts.foreign_binaries[path] = machine;
    }
}

void find_sites_and_binary_facts(FileEntry& entry, const ByteSource& file, const Scan& scan,
                                 const Platform& platform, PackageFacts& facts) {
    if (scan.kind == Scan::Kind::text) {
        entry.patches = scan_text(file, entry.path, scan.placeholder);
    } else if (scan.kind == Scan::Kind::binary && !platform.is_windows()) { // conda patches none there
        entry.patches = scan_binary(file, scan.placeholder);
    } else if (scan.kind == Scan::Kind::wheel_script) {
        entry.patches = scan_wheel_script(file);
    }
    auto elf = read_binary(file, path::name(entry.path), platform);
    if (!elf) {
        note_if_foreign(entry.path, file, platform, facts);
        return;
    }
    if (elf->uses_dl_sym && entry.patches->empty()) {
        entry.patches = with_dl_sym_repair(file, *entry.patches);
        const bool is_repaired = !entry.patches->empty();
        elf->uses_dl_sym = !is_repaired;
    }
    entry.binary = std::make_shared<const BinaryFacts>(std::move(*elf));
}

void read_exports(const FileEntry& entry, const ByteSource& file, PackageFacts& facts) {
    if (!entry.binary || file.slice(0, elf_magic.size()) != elf_magic ||
        !is_utf8(entry.path)) { // the facts are stored as JSON
        return;
    }
    Strings symbols = exported_among(file, standard_library_symbols());
    if (!symbols.empty()) {
        facts.exports[entry.path] = std::move(symbols);
    }
}

void read_python_source(const std::string& path, std::string_view source, PackageFacts& facts) {
    std::string imports = unconditional_imports(source);
    if (!imports.empty() && is_utf8(imports) && is_utf8(path)) { // the facts are stored as JSON
        facts.imports[path] = std::move(imports);
    }
    const std::string_view module_file = below_site_packages(path);
    for (const Framework& framework : frameworks()) {
        if (has(framework.version_files, module_file)) {
            facts.cuda = assigned_version(source, {"cuda", "cuda_version"});
            facts.cudnn = assigned_version(source, {"cudnn_version"});
        }
    }
}

} // namespace

FileScanner::FileScanner(FileEntry& entry, const Scan& scan, const std::string& scratch_folder,
                         const Platform& platform)
    : m_entry(entry), m_scan(scan), m_scratch_folder(scratch_folder), m_platform(platform),
      m_is_python(entry.path.ends_with(".py") && entry.size <= max_size_in_memory),
      m_is_kept(m_is_python || scan.kind != Scan::Kind::none) {}

void FileScanner::add(std::string_view chunk) {
    m_hash.update(chunk);
    if (m_size == 0 && may_be_binary(chunk, m_platform)) {
        m_is_kept = true;
    }
    if (m_is_kept) {
        keep(chunk);
    }
    m_size += chunk.size();
}

void FileScanner::keep(std::string_view chunk) {
    if (m_entry.size > max_size_in_memory) {
        if (!m_on_disk) {
            m_on_disk = File::scratch(m_scratch_folder);
        }
        m_on_disk->write_at(m_size, chunk);
    } else if (m_size < max_size_in_memory) { // the stated size may be false
        m_in_memory.reserve(m_entry.size);
        m_in_memory += chunk;
    }
}

void FileScanner::finish(PackageFacts& facts) {
    if (m_size != m_entry.size) {
        throw Error(Exit::damaged,
                    fmt::format("{} has {} bytes instead of {}", m_entry.path, m_size, m_entry.size));
    }
    m_entry.sha256 = m_hash.finish();
    if (m_is_python) {
        read_python_source(m_entry.path, m_in_memory, facts);
    }
    if (m_on_disk) {
        find_sites_and_binary_facts(m_entry, *m_on_disk, m_scan, m_platform, facts);
        read_exports(m_entry, *m_on_disk, facts);
    } else if (m_is_kept) {
        find_sites_and_binary_facts(m_entry, MemorySource(m_in_memory), m_scan, m_platform, facts);
        read_exports(m_entry, MemorySource(m_in_memory), facts);
    }
}

} // namespace envpack
