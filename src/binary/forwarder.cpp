#include "binary/forwarder.hpp"

#include "base/bytes.hpp"

#include <array>
#include <cstddef>

#include <elf.h>

namespace envpack {
namespace {

constexpr size_t segment_count = 3;

/// The whole file but its strings. One writable segment maps it: old loaders write to `dynamic`.
struct Image {
    Elf64_Ehdr header;
    std::array<Elf64_Phdr, segment_count> segments;
    std::array<Elf64_Word, 4> hash; ///< one bucket and one chain, both empty
    Elf64_Sym null_symbol;
    std::array<Elf64_Dyn, 8> dynamic;
};

Elf64_Ehdr forwarder_header(const Platform& platform) {
    return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
            .e_type = ET_DYN,
            .e_machine = platform.elf_machine,
            .e_version = EV_CURRENT,
            .e_entry = 0,
            .e_phoff = offsetof(Image, segments),
            .e_shoff = 0,
            .e_flags = 0,
            .e_ehsize = sizeof(Elf64_Ehdr),
            .e_phentsize = sizeof(Elf64_Phdr),
            .e_phnum = segment_count,
            .e_shentsize = sizeof(Elf64_Shdr),
            .e_shnum = 0,
            .e_shstrndx = SHN_UNDEF};
}

/// Its address in memory is its offset in the file.
Elf64_Phdr writable_segment(Elf64_Word type, uint64_t offset, uint64_t size, uint64_t alignment) {
    return {.p_type = type,
            .p_flags = PF_R | PF_W,
            .p_offset = offset,
            .p_vaddr = offset,
            .p_paddr = offset,
            .p_filesz = size,
            .p_memsz = size,
            .p_align = alignment};
}

Elf64_Dyn dynamic_entry(Elf64_Sxword tag, uint64_t value) {
    return {.d_tag = tag, .d_un = {.d_val = value}};
}

/// Adds to a string table, and returns the new string's index.
size_t add_string(std::string& table, std::string_view text) {
    const size_t index = table.size();
    table += text;
    table += '\0';
    return index;
}

} // namespace

std::string forwarder_library(std::string_view library, std::string_view rpath, const Platform& platform) {
    constexpr uint64_t dynamic_alignment = 8;
    constexpr uint64_t stack_alignment = 16;
    std::string strings(1, '\0');
    const size_t library_index = add_string(strings, library);
    const size_t rpath_index = add_string(strings, rpath);
    const Elf64_Sxword rpath_tag = rpath.empty() ? DT_NULL : DT_RPATH;

    Image image{};
    image.header = forwarder_header(platform);
    image.segments = {
        writable_segment(PT_LOAD, 0, sizeof(Image) + strings.size(), platform.page_size),
        writable_segment(PT_DYNAMIC, offsetof(Image, dynamic), sizeof image.dynamic, dynamic_alignment),
        writable_segment(PT_GNU_STACK, 0, 0, stack_alignment),
    };
    image.hash = {1, 1, 0, 0};
    image.dynamic = {
        dynamic_entry(DT_NEEDED, library_index),
        dynamic_entry(DT_HASH, offsetof(Image, hash)),
        dynamic_entry(DT_SYMTAB, offsetof(Image, null_symbol)),
        dynamic_entry(DT_SYMENT, sizeof(Elf64_Sym)),
        dynamic_entry(DT_STRTAB, sizeof(Image)),
        dynamic_entry(DT_STRSZ, strings.size()),
        dynamic_entry(rpath_tag, rpath_index),
        dynamic_entry(DT_NULL, 0),
    };
    return bytes_of(image) + strings;
}

} // namespace envpack
