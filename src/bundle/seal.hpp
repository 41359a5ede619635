#pragma once

#include "base/hash.hpp"

namespace envpack {

/// The skippable zstd frame that follows the index:
///
///     50 2A 4D 18 | u32 length | "envpack\0" | id | signatures | SHA-256 of all that goes before
///
/// The id is the SHA-256 of the index's frame, and the index hashes everything after the seal. The seal
/// comes second because tar does not recognise a file that starts with a skippable frame.
struct Seal {
    Digest id;
    std::string signatures = {}; ///< kept as they are
};

constexpr size_t seal_header_size = 8;

std::string encode_seal(const Seal& seal);
/// The whole frame's size, from its first `seal_header_size` bytes.
size_t seal_size(std::string_view header);
Seal decode_seal(std::string_view frame);

} // namespace envpack
