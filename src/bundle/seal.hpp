#pragma once

#include "base/hash.hpp"

#include <vector>

namespace envpack {

struct Signature {
    Digest key_id;     ///< the SHA-256 of the raw public key
    std::string bytes; ///< 64 of them
};

/// The skippable zstd frame that follows the index:
///
///     50 2A 4D 18 | u32 length | "envpack\0" | id | records | SHA-256 of all that goes before
///     record:  u32 kind | u32 length | bytes
///
/// The id is the SHA-256 of the index's frame, and the index hashes everything after the seal. The seal
/// comes second because tar does not recognise a file that starts with a skippable frame. Nothing in it
/// changes the id, so a bundle stays the same one when it is signed or split.
struct Seal {
    Digest id;
    std::vector<Signature> signatures = {}; ///< kind 1: key id | signature
    uint64_t part_size = 0;                 ///< kind 2: u64 part size | the hashes; 0 unless it is split
    /// The hash of each part's bytes outside the seal. They serve only to tell which part is damaged.
    std::vector<Digest> parts = {};
};

constexpr size_t seal_header_size = 8;

std::string encode_seal(const Seal& seal);
/// The whole frame's size, from its first `seal_header_size` bytes.
size_t seal_size(std::string_view header);
/// Passes over records of unknown kinds.
Seal decode_seal(std::string_view frame);

} // namespace envpack
