#include "binary/elf.hpp"

#include "binary/fatbin.hpp"
#include "binary/nvidia_marks.hpp"
#include "known/nvidia_wheels.hpp"
#include "platform/machines.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include <elf.h>

namespace envpack {
namespace {

// These bound the work that a damaged or hostile file can cause.
constexpr size_t max_entries = 4096;
constexpr size_t max_symbols = 1'000'000;
constexpr size_t max_string = 16 * kib;
constexpr size_t max_all_strings = mib;
constexpr uint64_t max_string_table = 64 * mib;
constexpr uint64_t max_section_searched = 16 * mib;

/// The offset of whatever the file does not have. It is past the end, so it reads as zeros.
constexpr uint64_t nowhere = uint64_t{1} << 61U;

/// `machine` may be EM_NONE, for any.
bool is_supported_binary(const Elf64_Ehdr& header, uint16_t machine) {
    const bool is_loadable = header.e_type == ET_DYN || header.e_type == ET_EXEC;
    return std::memcmp(header.e_ident, elf_magic.data(), elf_magic.size()) == 0 &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && (machine == EM_NONE || header.e_machine == machine) &&
           is_loadable;
}

class ElfReader {
public:
    explicit ElfReader(const ByteSource& file) : m_file(file) {}

    /// Call this once, before the other two.
    std::optional<BinaryFacts> read(uint16_t machine = EM_NONE) {
        const auto header = at<Elf64_Ehdr>(0);
        if (!is_supported_binary(header, machine)) {
            return std::nullopt;
        }
        m_facts.executable_stack = true; // what the loader assumes of a file that does not say
        for (size_t i = 0; i < std::min<size_t>(header.e_phnum, max_entries); ++i) {
            read_segment(at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr)));
        }
        if (m_dynamic.empty()) {
            return std::nullopt;
        }
        m_string_table = table_offset(DT_STRTAB);
        for (const Elf64_Dyn& entry : m_dynamic) {
            read_dynamic(entry.d_tag, entry.d_un.d_val);
        }
        m_facts.is_module = has_module_initializer();
        read_nvidia_sections(header);
        if (needs_private_glibc()) {
            find_dlsym_imports();
        }
        m_facts.uses_dl_sym = m_internal_dlsym != STN_UNDEF;
        return std::move(m_facts);
    }

    ByteRange search_path_range() {
        const Elf64_Dyn* entry = find_dynamic(DT_RUNPATH);
        if (entry == nullptr) {
            entry = find_dynamic(DT_RPATH);
        }
        if (entry == nullptr) {
            return {};
        }
        const uint64_t start = m_string_table + entry->d_un.d_val;
        return {.start = start, .end = start + string_at(start).size()};
    }

    /// Gives `_dl_sym` the name and the version of `dlsym`.
    std::vector<ByteEdit> dl_sym_repair() const {
        if (m_internal_dlsym == STN_UNDEF || m_public_dlsym == STN_UNDEF) {
            return {};
        }
        const auto name = copy_from_public_dlsym(DT_SYMTAB, sizeof(Elf64_Sym), sizeof(Elf64_Sym::st_name));
        const auto version = copy_from_public_dlsym(DT_VERSYM, sizeof(Elf64_Versym), sizeof(Elf64_Versym));
        if (!name || !version) {
            return {};
        }
        std::vector<ByteEdit> edits{*name, *version};
        if (edits[1].offset < edits[0].offset) {
            std::swap(edits[0], edits[1]);
        }
        const bool overlap = edits[0].offset + edits[0].original.size() > edits[1].offset;
        if (overlap) {
            return {};
        }
        return edits;
    }

private:
    template <typename T>
    T at(uint64_t offset) const {
        return load<T>(m_file.slice(offset, sizeof(T)));
    }

    /// Each string is charged to a budget, so that a small file cannot describe a huge one.
    std::string string_at(uint64_t offset) {
        constexpr size_t usual_length = 128;
        constexpr size_t cost_of_a_string = 16; // so that empty strings use the budget up too
        std::string text = m_file.slice(offset, usual_length);
        if (!contains(text, '\0')) {
            text = m_file.slice(offset, std::min(max_string, m_budget));
        }
        text.resize(std::min(text.find('\0'), text.size()));
        m_budget -= std::min(m_budget, text.size() + cost_of_a_string);
        return text;
    }

    /// A string of the dynamic string table.
    std::string name(uint64_t index) { return string_at(m_string_table + index); }

    uint64_t offset_of(uint64_t address) const {
        for (const Elf64_Phdr& segment : m_loads) {
            if (address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
                return segment.p_offset + (address - segment.p_vaddr);
            }
        }
        return nowhere;
    }

    /// The first entry with this tag, or null.
    const Elf64_Dyn* find_dynamic(Elf64_Sxword tag) const {
        for (const Elf64_Dyn& entry : m_dynamic) {
            if (entry.d_tag == tag) {
                return &entry;
            }
        }
        return nullptr;
    }

    uint64_t table_offset(Elf64_Sxword tag) const {
        const Elf64_Dyn* entry = find_dynamic(tag);
        return entry == nullptr ? nowhere : offset_of(entry->d_un.d_ptr);
    }

    bool has_module_initializer() const {
        const Elf64_Dyn* size = find_dynamic(DT_STRSZ);
        if (size == nullptr) {
            return false;
        }
        const std::string names = m_file.slice(m_string_table, std::min(size->d_un.d_val, max_string_table));
        return contains(names, "PyInit_");
    }

    /// The first section of that name that has bytes in the file. An empty one if there is none.
    Elf64_Shdr find_section(const Elf64_Ehdr& header, std::string_view wanted) const {
        const auto section_at = [&](size_t index) {
            return at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
        };
        const uint64_t names = section_at(header.e_shstrndx).sh_offset;
        for (size_t i = 0; i < std::min<size_t>(header.e_shnum, max_entries); ++i) {
            const Elf64_Shdr section = section_at(i);
            const bool has_bytes = section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOTE;
            if (has_bytes &&
                before(m_file.slice(names + section.sh_name, wanted.size() + 1), nul) == wanted) {
                return section;
            }
        }
        return {};
    }

    std::string start_of_section(const Elf64_Ehdr& header, std::string_view wanted) const {
        const Elf64_Shdr section = find_section(header, wanted);
        return m_file.slice(section.sh_offset, std::min(section.sh_size, max_section_searched));
    }

    /// Only the section headers tell where these are; `strip` keeps them.
    void read_nvidia_sections(const Elf64_Ehdr& header) {
        const Elf64_Shdr fatbin = find_section(header, ".nv_fatbin");
        Fatbin found = read_fatbin(m_file, fatbin.sh_offset, fatbin.sh_size);
        m_facts.has_no_kernels = !found.code.empty() && !found.may_have_kernels;
        m_facts.gpu_code = std::move(found.code);
        if (nvidia_wheels::is_nccl(m_facts.soname)) {
            m_facts.nccl_version = nccl_version_in(start_of_section(header, ".rodata"));
        }
        read_compat_note(start_of_section(header, ".note.cuda.fwd_compatibility"), m_facts);
    }

    bool needs_private_glibc() const {
        const auto libc = m_facts.versions_needed.find("libc.so.6");
        return libc != m_facts.versions_needed.end() && has(libc->second, "GLIBC_PRIVATE");
    }

    /// The start of the symbol table, as far as it may hold imports. The second word of the old hash table
    /// counts all symbols. That of GNU's counts the first ones, which it leaves out, and the imports are
    /// among those.
    std::string symbols_with_imports() const {
        const auto all = at<Elf64_Word>(table_offset(DT_HASH) + sizeof(Elf64_Word));
        const auto unhashed = at<Elf64_Word>(table_offset(DT_GNU_HASH) + sizeof(Elf64_Word));
        const size_t count = std::min<size_t>(std::max(all, unhashed), max_symbols);
        return m_file.slice(table_offset(DT_SYMTAB), count * sizeof(Elf64_Sym));
    }

    void find_dlsym_imports() {
        const std::string symbols = symbols_with_imports();
        for (size_t i = 1; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
            const auto symbol = load<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
            if (symbol.st_shndx != SHN_UNDEF) {
                continue;
            }
            const std::string start = m_file.slice(m_string_table + symbol.st_name, sizeof "_dl_sym");
            const std::string_view imported = before(start, nul);
            if (imported == "_dl_sym") {
                m_internal_dlsym = i;
            } else if (imported == "dlsym") {
                m_public_dlsym = i;
            }
        }
    }

    /// In a table with a row for each symbol, copies the start of the row of `dlsym` to that of `_dl_sym`.
    /// Nothing if the file ends before either.
    std::optional<ByteEdit> copy_from_public_dlsym(Elf64_Sxword tag, size_t row_size, size_t length) const {
        const uint64_t table = table_offset(tag);
        const uint64_t from = table + m_public_dlsym * row_size;
        const uint64_t to = table + m_internal_dlsym * row_size;
        ByteEdit edit{
            .offset = to, .original = m_file.slice(to, length), .replacement = m_file.slice(from, length)};
        if (edit.original.size() != length || edit.replacement.size() != length) {
            return std::nullopt;
        }
        return edit;
    }

    void read_segment(const Elf64_Phdr& segment) {
        if (segment.p_type == PT_LOAD) {
            m_loads.push_back(segment);
        } else if (segment.p_type == PT_INTERP) {
            m_facts.interpreter = string_at(segment.p_offset);
        } else if (segment.p_type == PT_GNU_STACK) {
            m_facts.executable_stack = (segment.p_flags & PF_X) != 0;
        } else if (segment.p_type == PT_DYNAMIC) {
            collect_dynamic_entries(segment);
        }
    }

    void collect_dynamic_entries(const Elf64_Phdr& segment) {
        for (uint64_t done = 0; done < segment.p_filesz; done += sizeof(Elf64_Dyn)) {
            const auto entry = at<Elf64_Dyn>(segment.p_offset + done);
            if (entry.d_tag == DT_NULL || m_dynamic.size() == max_entries) {
                return;
            }
            m_dynamic.push_back(entry);
        }
    }

    void read_dynamic(Elf64_Sxword tag, uint64_t value) {
        switch (tag) {
        case DT_NEEDED:
            m_facts.needed.push_back(name(value));
            break;
        case DT_SONAME:
            m_facts.soname = name(value);
            break;
        case DT_RPATH:
            m_facts.rpath = words(name(value), ":");
            break;
        case DT_RUNPATH:
            m_facts.runpath = words(name(value), ":");
            break;
        case DT_VERNEED:
            read_version_needs(offset_of(value));
            break;
        case DT_VERDEF:
            read_version_definitions(offset_of(value));
            break;
        default:
            break;
        }
    }

    /// A linked list with a node for each library, which has a list of versions. Weak ones are not needed.
    void read_version_needs(uint64_t offset) {
        while (m_budget > 0) {
            const auto need = at<Elf64_Verneed>(offset);
            const std::string library = name(need.vn_file);
            uint64_t version_offset = offset + need.vn_aux;
            for (size_t i = 0; i < need.vn_cnt && m_budget > 0; ++i) {
                const auto version = at<Elf64_Vernaux>(version_offset);
                std::string version_name = name(version.vna_name);
                if ((version.vna_flags & VER_FLG_WEAK) == 0) {
                    m_facts.versions_needed[library].push_back(std::move(version_name));
                }
                version_offset += version.vna_next;
            }
            if (need.vn_next == 0) {
                return;
            }
            offset += need.vn_next;
        }
    }

    /// A linked list too. Its base node names the file itself, and is no version.
    void read_version_definitions(uint64_t offset) {
        while (m_budget > 0) {
            const auto definition = at<Elf64_Verdef>(offset);
            const auto first_name = at<Elf64_Verdaux>(offset + definition.vd_aux);
            std::string version_name = name(first_name.vda_name);
            if (definition.vd_cnt > 0 && (definition.vd_flags & VER_FLG_BASE) == 0) {
                m_facts.versions_defined.push_back(std::move(version_name));
            }
            if (definition.vd_next == 0) {
                return;
            }
            offset += definition.vd_next;
        }
    }

    const ByteSource& m_file;
    std::vector<Elf64_Phdr> m_loads;
    std::vector<Elf64_Dyn> m_dynamic;
    uint64_t m_string_table = 0;
    size_t m_internal_dlsym = STN_UNDEF; ///< the index of `_dl_sym` in the symbol table
    size_t m_public_dlsym = STN_UNDEF;   ///< that of `dlsym`
    size_t m_budget = max_all_strings;
    BinaryFacts m_facts;
};

} // namespace

std::optional<BinaryFacts> read_elf(const ByteSource& file, const Platform& platform) {
    if (platform.is_windows()) {
        return std::nullopt;
    }
    return ElfReader(file).read(platform.elf_machine);
}

std::string_view foreign_machine_of(const ByteSource& file, const Platform& platform) {
    // The fields that are read here lie at the same place in a 32-bit file.
    const std::string start = file.slice(0, sizeof(Elf64_Ehdr));
    const auto header = load<Elf64_Ehdr>(start);
    const bool is_its_own = !platform.is_windows() && is_supported_binary(header, platform.elf_machine);
    if (!start.starts_with(elf_magic) || is_its_own) {
        return {};
    }
    const auto in_our_order = [&](uint16_t field) {
        return header.e_ident[EI_DATA] == ELFDATA2MSB ? std::rotl(field, CHAR_BIT) : field;
    };
    const uint16_t type = in_our_order(header.e_type);
    if (type != ET_DYN && type != ET_EXEC) {
        return {};
    }
    if (platform.is_windows()) {
        return "Linux";
    }
    return processor_name(in_our_order(header.e_machine), header.e_ident[EI_CLASS] == ELFCLASS64);
}

ByteRange search_path_range(const ByteSource& file) {
    ElfReader reader(file);
    reader.read();
    return reader.search_path_range();
}

std::vector<ByteEdit> dl_sym_repair(const ByteSource& file) {
    ElfReader reader(file);
    reader.read();
    return reader.dl_sym_repair();
}

} // namespace envpack
