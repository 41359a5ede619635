#include "bundle/seal.hpp"

#include "base/error.hpp"

namespace envpack {
namespace {

constexpr uint32_t skippable_magic = 0x184D2A50;
constexpr std::string_view tag("envpack\0", 8);
constexpr size_t fixed_size = tag.size() + 2 * sizeof(Digest);
constexpr size_t max_records_size = 64 * kib;
constexpr uint32_t signature_record = 1;
constexpr uint32_t parts_record = 2;

std::string record(uint32_t kind, const std::string& bytes) {
    return bytes_of(kind) + bytes_of(static_cast<uint32_t>(bytes.size())) + bytes;
}

} // namespace

std::string encode_seal(const Seal& seal) {
    std::string records;
    for (const Signature& signature : seal.signatures) {
        records += record(signature_record, bytes_of(signature.key_id) + signature.bytes);
    }
    if (seal.part_size != 0) {
        std::string bytes = bytes_of(seal.part_size);
        for (const Digest& part : seal.parts) {
            bytes += part.view();
        }
        records += record(parts_record, bytes);
    }
    if (records.size() > max_records_size) {
        throw Error(Exit::usage, "cannot seal the bundle: it has too many signatures");
    }
    std::string frame =
        bytes_of(skippable_magic) + bytes_of(static_cast<uint32_t>(fixed_size + records.size()));
    frame.append(tag).append(seal.id.view()).append(records);
    return frame.append(sha256(frame).view());
}

size_t seal_size(std::string_view header) {
    const size_t length = load<uint32_t>(header, 4);
    if (load<uint32_t>(header) != skippable_magic || length < fixed_size ||
        length > fixed_size + max_records_size) {
        throw Error(Exit::damaged, "its index is damaged, or it is not an envpack bundle");
    }
    return seal_header_size + length;
}

Seal decode_seal(std::string_view frame) {
    const std::string_view body = frame.substr(0, seal_size(frame) - sizeof(Digest));
    if (frame.substr(body.size()) != sha256(body).view() || !body.substr(seal_header_size).starts_with(tag)) {
        throw Error(Exit::damaged, "the seal after its index is damaged");
    }
    const auto digest_at = [](std::string_view bytes, size_t offset) {
        return Digest{load<decltype(Digest::bytes)>(bytes, offset)};
    };
    Seal seal{digest_at(body, seal_header_size + tag.size())};
    for (std::string_view rest = body.substr(seal_header_size + tag.size() + sizeof(Digest));
         rest.size() >= 8;) {
        const std::string_view bytes = rest.substr(8, load<uint32_t>(rest, 4));
        if (load<uint32_t>(rest) == signature_record && bytes.size() > sizeof(Digest)) {
            seal.signatures.push_back({digest_at(bytes, 0), std::string(bytes.substr(sizeof(Digest)))});
        } else if (load<uint32_t>(rest) == parts_record) {
            seal.part_size = load<uint64_t>(bytes);
            for (size_t at = sizeof(uint64_t); at < bytes.size(); at += sizeof(Digest)) {
                seal.parts.push_back(digest_at(bytes, at));
            }
        }
        rest.remove_prefix(8 + bytes.size());
    }
    return seal;
}

} // namespace envpack
