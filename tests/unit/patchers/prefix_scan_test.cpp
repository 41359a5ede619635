#include "patchers/prefix_scan.hpp"

#include <doctest/doctest.h>
#include <elf.h>

using namespace envpack;

TEST_CASE("an ELF file's headers are not read again for each mention of the prefix") {
    struct Counted : MemorySource {
        using MemorySource::MemorySource;
        mutable size_t reads = 0;
        size_t read_at(uint64_t offset, std::span<char> into) const override {
            ++reads;
            return MemorySource::read_at(offset, into);
        }
    };
    constexpr Elf64_Half headers = 1000;
    constexpr size_t mentions = 1000;
    std::string bytes = bytes_of(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                                            .e_type = ET_DYN,
                                            .e_machine = EM_X86_64,
                                            .e_phnum = headers});
    for (size_t i = 0; i < mentions; ++i) {
        bytes.append("/old/env/lib").push_back('\0');
    }
    const Counted file(bytes);

    CHECK(find_mentions(file, "lib/x.so", {"/old/env"}).has_more);
    CHECK(file.reads > headers);
    CHECK(file.reads < 10 * (headers + mentions));
}
