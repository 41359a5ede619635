#include "binary/forwarder.hpp"

#include "base/bytes.hpp"

#include <array>
#include <cstddef>

#include <elf.h>

namespace envpack {
namespace {

/// The whole file but its strings. One writable segment maps it: old loaders write to `dynamic`.
struct Image {
    Elf64_Ehdr header;
    std::array<Elf64_Phdr, 3> segments;
    std::array<Elf64_Word, 4> hash; ///< one bucket and one chain, both empty
    Elf64_Sym null_symbol;
    std::array<Elf64_Dyn, 8> dynamic;
};

} // namespace

std::string forwarder_library(std::string_view library, std::string_view rpath, const Platform& platform) {
    std::string strings(1, '\0');
    strings.append(library).append(1, '\0').append(rpath).append(1, '\0');
    const uint64_t size = sizeof(Image) + strings.size();
    constexpr uint64_t dynamic = offsetof(Image, dynamic);

    Image image{};
    image.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_DYN,
                    .e_machine = platform.elf_machine,
                    .e_version = EV_CURRENT,
                    .e_entry = 0,
                    .e_phoff = offsetof(Image, segments),
                    .e_shoff = 0,
                    .e_flags = 0,
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = image.segments.size(),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = 0,
                    .e_shstrndx = SHN_UNDEF};
    image.segments = {
        {{PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, platform.page_size},
         {PT_DYNAMIC, PF_R | PF_W, dynamic, dynamic, dynamic, sizeof image.dynamic, sizeof image.dynamic, 8},
         {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16}}};
    image.hash = {1, 1, 0, 0};
    image.dynamic = {{{DT_NEEDED, {1}},
                      {DT_HASH, {offsetof(Image, hash)}},
                      {DT_SYMTAB, {offsetof(Image, null_symbol)}},
                      {DT_SYMENT, {sizeof(Elf64_Sym)}},
                      {DT_STRTAB, {sizeof(Image)}},
                      {DT_STRSZ, {strings.size()}},
                      {rpath.empty() ? DT_NULL : DT_RPATH, {2 + library.size()}},
                      {DT_NULL, {0}}}};
    return bytes_of(image) + strings;
}

} // namespace envpack
