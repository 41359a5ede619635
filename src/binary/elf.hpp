#pragma once

#include "base/bytes.hpp"
#include "binary/binary_facts.hpp"
#include "platform/platform.hpp"

namespace envpack {

constexpr std::string_view elf_magic = "\177ELF";

/// Nothing unless `file` is a dynamically linked program or library of that platform. Reads what the
/// loader reads, the segments, so a stripped or oddly sectioned file gives the same facts. Any bytes are
/// safe.
std::optional<BinaryFacts> read_elf(const ByteSource& file, const Platform& platform = native_platform());

/// The processor that `file` is a program or library for, if it is not for `platform`. Else empty.
std::string_view foreign_machine_of(const ByteSource& file, const Platform& platform);

/// A part of a file.
struct ByteRange {
    uint64_t start = 0;
    uint64_t end = 0;

    bool contains(uint64_t offset) const { return offset >= start && offset < end; }
};

/// Where the file's RUNPATH, or else its RPATH, lies. Empty if it has none.
ByteRange search_path_range(const ByteSource& file);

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
