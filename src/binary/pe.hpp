#pragma once

#include "base/bytes.hpp"
#include "binary/binary_facts.hpp"

/// Windows' programs and libraries, as Microsoft's "PE Format" describes them. Any bytes are safe.
namespace envpack {

constexpr std::string_view pe_magic = "MZ";

/// Nothing unless `file` is a 64-bit one for `machine`. The names of the DLLs that it needs are in lower
/// case. Those that it loads only on first use are left out. `name` is the file's.
std::optional<BinaryFacts> read_pe(const ByteSource& file, std::string_view name, uint16_t machine);

/// Where the program ends, with its signature, and appended data would start. 0 if it is no such program.
uint64_t pe_program_size(const ByteSource& file);

} // namespace envpack
