#include "bundle/seal.hpp"

#include "base/error.hpp"

namespace envpack {
namespace {

constexpr uint32_t skippable_magic = 0x184D2A50;
constexpr std::string_view tag("envpack\0", 8);
constexpr size_t fixed_size = tag.size() + 2 * sizeof(Digest);
constexpr size_t max_signatures_size = 64 * kib;

} // namespace

std::string encode_seal(const Seal& seal) {
    std::string frame =
        bytes_of(skippable_magic) + bytes_of(static_cast<uint32_t>(fixed_size + seal.signatures.size()));
    frame.append(tag).append(seal.id.view()).append(seal.signatures);
    return frame.append(sha256(frame).view());
}

size_t seal_size(std::string_view header) {
    const size_t length = load<uint32_t>(header, 4);
    if (load<uint32_t>(header) != skippable_magic || length < fixed_size ||
        length > fixed_size + max_signatures_size) {
        throw Error(Exit::damaged, "its index is damaged, or it is not an envpack bundle");
    }
    return seal_header_size + length;
}

Seal decode_seal(std::string_view frame) {
    const size_t size = seal_size(frame);
    Seal seal;
    if (frame.size() == size) {
        constexpr size_t id_offset = seal_header_size + tag.size();
        frame.copy(seal.id.bytes.data(), sizeof(Digest), id_offset);
        seal.signatures = frame.substr(id_offset + sizeof(Digest), size - seal_header_size - fixed_size);
    }
    if (encode_seal(seal) != frame) {
        throw Error(Exit::damaged, "the seal after its index is damaged");
    }
    return seal;
}

} // namespace envpack
