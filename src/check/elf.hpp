#pragma once

#include "bundle/table.hpp"

namespace envpack {

constexpr std::string_view elf_magic = "\177ELF";

/// Nothing unless `file` is a dynamically linked x86-64 program or library. Reads what the loader
/// reads, the segments, so a stripped or oddly sectioned file gives the same facts. Any bytes are safe.
std::optional<ElfFacts> read_elf(const ByteSource& file);

} // namespace envpack
