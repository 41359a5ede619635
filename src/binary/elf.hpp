#pragma once

#include "base/bytes.hpp"
#include "binary/elf_facts.hpp"

namespace envpack {

constexpr std::string_view elf_magic = "\177ELF";

/// Nothing unless `file` is a dynamically linked program or library of a supported platform. Reads what the
/// loader reads, the segments, so a stripped or oddly sectioned file gives the same facts. Any bytes are
/// safe.
std::optional<ElfFacts> read_elf(const ByteSource& file);

/// Where the file's RUNPATH, or else its RPATH, starts and ends. Both are 0 if it has none.
std::pair<uint64_t, uint64_t> search_path_span(const ByteSource& file);

/// Bytes to put in place of as many others.
struct ByteEdit {
    uint64_t offset = 0;
    std::string original;
    std::string replacement;
};

/// Edits that make a library call `dlsym` in place of glibc's internal `_dl_sym`, which takes the same first
/// arguments and is gone since 2.34. Paddle up to 2.3 does not import there without them. None unless the
/// library imports both.
std::vector<ByteEdit> dl_sym_repair(const ByteSource& file);

} // namespace envpack
