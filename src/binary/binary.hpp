#pragma once

#include "binary/elf.hpp"
#include "binary/pe.hpp"

namespace envpack {

/// Nothing unless `file`, which has that name, is a program or a library of the platform's.
inline std::optional<BinaryFacts> read_binary(const ByteSource& file, std::string_view name,
                                              const Platform& platform) {
    return platform.is_windows() ? read_pe(file, name, platform.pe_machine) : read_elf(file, platform);
}

} // namespace envpack
