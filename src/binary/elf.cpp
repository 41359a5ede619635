#include "binary/elf.hpp"

#include "binary/fatbin.hpp"
#include "platform/platform.hpp"

#include <algorithm>
#include <utility>

#include <elf.h>

namespace envpack {
namespace {

constexpr size_t max_entries = 4096;
constexpr size_t max_string = 16 * kib;
constexpr uint64_t max_string_table = 64 * mib;

class ElfReader {
public:
    explicit ElfReader(const ByteSource& file) : m_file(file) {}

    std::optional<ElfFacts> read() {
        const auto header = at<Elf64_Ehdr>(0);
        if (m_file.slice(0, elf_magic.size()) != elf_magic || header.e_ident[EI_CLASS] != ELFCLASS64 ||
            !is_supported_elf_machine(header.e_machine) ||
            (header.e_type != ET_DYN && header.e_type != ET_EXEC)) {
            return std::nullopt;
        }
        m_facts.executable_stack = true; // what the loader assumes of a file that does not say
        for (size_t i = 0; i < std::min<size_t>(header.e_phnum, max_entries); ++i) {
            read_segment(at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr)));
        }
        if (m_dynamic.empty()) {
            return std::nullopt;
        }
        m_strings = table(DT_STRTAB);
        for (const Elf64_Dyn& entry : m_dynamic) {
            read_dynamic(entry.d_tag, entry.d_un.d_val);
        }
        read_gpu_code(header);
        find_dl_sym();
        return std::move(m_facts);
    }

    std::pair<uint64_t, uint64_t> search_path_span() {
        for (const Elf64_Sxword tag : {DT_RUNPATH, DT_RPATH}) {
            for (const Elf64_Dyn& entry : m_dynamic) {
                if (const uint64_t start = m_strings + entry.d_un.d_val; entry.d_tag == tag) {
                    return {start, start + string_at(start).size()};
                }
            }
        }
        return {};
    }

    std::vector<ByteEdit> repair() const {
        std::vector<ByteEdit> sites;
        const auto copy = [&](uint64_t table, uint64_t stride, size_t length) {
            sites.push_back({.offset = table + m_dl_sym * stride,
                             .original = m_file.slice(table + m_dl_sym * stride, length),
                             .replacement = m_file.slice(table + m_dlsym * stride, length)});
        };
        if (m_dl_sym != 0 && m_dlsym != 0) {
            copy(table(DT_SYMTAB), sizeof(Elf64_Sym), sizeof(Elf64_Word)); // its name
            copy(table(DT_VERSYM), sizeof(Elf64_Half), sizeof(Elf64_Half));
        }
        std::sort(sites.begin(), sites.end(),
                  [](const ByteEdit& a, const ByteEdit& b) { return a.offset < b.offset; });
        const bool sound = !sites.empty() && sites[0].offset + sites[0].original.size() <= sites[1].offset &&
                           sites[0].original.size() + sites[1].original.size() == 6 &&
                           sites[0].replacement.size() + sites[1].replacement.size() == 6;
        return sound ? sites : std::vector<ByteEdit>();
    }

private:
    template <typename T>
    T at(uint64_t offset) const {
        return load<T>(m_file.slice(offset, sizeof(T)));
    }

    /// Each string is paid for, so that a small file cannot describe a huge one.
    std::string string_at(uint64_t offset) {
        std::string text = m_file.slice(offset, 128);
        if (text.find('\0') == std::string::npos) {
            text = m_file.slice(offset, std::min(max_string, m_budget));
        }
        text.resize(std::min(text.find('\0'), text.size()));
        m_budget -= std::min(m_budget, text.size() + 16);
        return text;
    }

    std::string name(uint64_t number) { return string_at(m_strings + number); }

    uint64_t offset_of(uint64_t address) const {
        for (const Elf64_Phdr& segment : m_loads) {
            if (address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
                return segment.p_offset + (address - segment.p_vaddr);
            }
        }
        return uint64_t{1} << 61U; // past the end: reads as zeros
    }

    uint64_t table(Elf64_Sxword tag) const {
        const auto entry = std::find_if(m_dynamic.begin(), m_dynamic.end(),
                                        [&](const Elf64_Dyn& one) { return one.d_tag == tag; });
        return offset_of(entry == m_dynamic.end() ? UINT64_MAX : entry->d_un.d_ptr);
    }

    /// Only sections tell where it is; `strip` keeps them.
    void read_gpu_code(const Elf64_Ehdr& header) {
        using namespace std::string_view_literals;
        constexpr std::string_view wanted = ".nv_fatbin\0"sv;
        const uint64_t names =
            at<Elf64_Shdr>(header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr)).sh_offset;
        for (size_t i = 0; i < std::min<size_t>(header.e_shnum, max_entries); ++i) {
            const auto section = at<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr));
            if (section.sh_type == SHT_PROGBITS &&
                m_file.slice(names + section.sh_name, wanted.size()) == wanted) {
                m_facts.gpu_code = read_fatbin(m_file, section.sh_offset, section.sh_size);
                return;
            }
        }
    }

    void find_dl_sym() {
        const auto libc = m_facts.versions_needed.find("libc.so.6");
        if (libc == m_facts.versions_needed.end() || !has(libc->second, "GLIBC_PRIVATE")) {
            return;
        }
        // The old hash table counts the symbols. GNU's counts those that it leaves out, which the imports are
        // among.
        const uint64_t count =
            std::max(at<Elf64_Word>(table(DT_HASH) + 4), at<Elf64_Word>(table(DT_GNU_HASH) + 4));
        const std::string symbols =
            m_file.slice(table(DT_SYMTAB), std::min<uint64_t>(count, 1'000'000) * sizeof(Elf64_Sym));
        for (size_t i = 1; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
            if (const auto symbol = load<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
                symbol.st_shndx == SHN_UNDEF) {
                const std::string start = m_file.slice(m_strings + symbol.st_name, 8);
                m_dl_sym = before(start, std::string_view("\0", 1)) == "_dl_sym" ? i : m_dl_sym;
                m_dlsym = before(start, std::string_view("\0", 1)) == "dlsym" ? i : m_dlsym;
            }
        }
        m_facts.uses_dl_sym = m_dl_sym != 0;
    }

    void read_segment(const Elf64_Phdr& segment) {
        if (segment.p_type == PT_LOAD) {
            m_loads.push_back(segment);
        } else if (segment.p_type == PT_INTERP) {
            m_facts.interpreter = string_at(segment.p_offset);
        } else if (segment.p_type == PT_GNU_STACK) {
            m_facts.executable_stack = (segment.p_flags & PF_X) != 0;
        } else if (segment.p_type == PT_DYNAMIC) {
            for (uint64_t done = 0; done < segment.p_filesz && m_dynamic.size() < max_entries;
                 done += sizeof(Elf64_Dyn)) {
                const auto entry = at<Elf64_Dyn>(segment.p_offset + done);
                if (entry.d_tag == DT_NULL) {
                    break;
                }
                m_dynamic.push_back(entry);
            }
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
        case DT_STRSZ:
            m_facts.is_module =
                m_facts.is_module ||
                (!std::exchange(m_searched, true) &&
                 contains(m_file.slice(m_strings, std::min(value, max_string_table)), "PyInit_"));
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

    void read_version_needs(uint64_t offset) {
        for (uint64_t step = 1; step != 0 && m_budget > 0; offset += step) {
            const auto need = at<Elf64_Verneed>(offset);
            const std::string library = name(need.vn_file);
            uint64_t next = offset + need.vn_aux;
            for (size_t i = 0; i < need.vn_cnt && m_budget > 0; ++i) {
                const auto version = at<Elf64_Vernaux>(next);
                if (std::string text = name(version.vna_name); (version.vna_flags & VER_FLG_WEAK) == 0) {
                    m_facts.versions_needed[library].push_back(std::move(text));
                }
                next += version.vna_next;
            }
            step = need.vn_next;
        }
    }

    void read_version_definitions(uint64_t offset) {
        for (uint64_t step = 1; step != 0 && m_budget > 0; offset += step) {
            const auto definition = at<Elf64_Verdef>(offset);
            std::string text = name(at<Elf64_Verdaux>(offset + definition.vd_aux).vda_name);
            if (definition.vd_cnt > 0 && (definition.vd_flags & VER_FLG_BASE) == 0) {
                m_facts.versions_defined.push_back(std::move(text));
            }
            step = definition.vd_next;
        }
    }

    const ByteSource& m_file;
    std::vector<Elf64_Phdr> m_loads;
    std::vector<Elf64_Dyn> m_dynamic;
    uint64_t m_strings = 0;
    size_t m_dl_sym = 0; ///< these two are numbers of symbols
    size_t m_dlsym = 0;
    bool m_searched = false;
    size_t m_budget = mib;
    ElfFacts m_facts;
};

} // namespace

std::optional<ElfFacts> read_elf(const ByteSource& file) {
    return ElfReader(file).read();
}

std::pair<uint64_t, uint64_t> search_path_span(const ByteSource& file) {
    ElfReader reader(file);
    reader.read();
    return reader.search_path_span();
}

std::vector<ByteEdit> dl_sym_repair(const ByteSource& file) {
    ElfReader reader(file);
    reader.read();
    return reader.repair();
}

} // namespace envpack
