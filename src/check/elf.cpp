#include "check/elf.hpp"

#include <elf.h>

namespace envpack {
namespace {

constexpr size_t max_entries = 4096;
constexpr size_t max_string = 16 * kib;

class ElfReader {
public:
    explicit ElfReader(const ByteSource& file) : m_file(file) {}

    std::optional<ElfFacts> read() {
        const auto header = at<Elf64_Ehdr>(0);
        if (m_file.slice(0, elf_magic.size()) != elf_magic || header.e_ident[EI_CLASS] != ELFCLASS64 ||
            header.e_machine != EM_X86_64 || (header.e_type != ET_DYN && header.e_type != ET_EXEC)) {
            return std::nullopt;
        }
        m_facts.executable_stack = true; // what x86-64 assumes of a file that does not say
        for (size_t i = 0; i < std::min<size_t>(header.e_phnum, max_entries); ++i) {
            read_segment(at<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr)));
        }
        if (m_dynamic.empty()) {
            return std::nullopt;
        }
        for (const Elf64_Dyn& entry : m_dynamic) {
            if (entry.d_tag == DT_STRTAB) {
                m_strings = offset_of(entry.d_un.d_ptr);
            }
        }
        for (const Elf64_Dyn& entry : m_dynamic) {
            read_dynamic(entry.d_tag, entry.d_un.d_val);
        }
        return std::move(m_facts);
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
    size_t m_budget = mib;
    ElfFacts m_facts;
};

} // namespace

std::optional<ElfFacts> read_elf(const ByteSource& file) {
    return ElfReader(file).read();
}

} // namespace envpack
