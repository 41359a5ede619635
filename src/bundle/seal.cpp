#include "bundle/seal.hpp"

#include "base/error.hpp"

namespace envpack {
namespace {

constexpr uint32_t skippable_magic = 0x184D2A50;
constexpr std::string_view seal_tag("envpack\0", 8);
/// The tag, the id and the closing hash.
constexpr size_t fixed_size = seal_tag.size() + 2 * sizeof(Digest);
constexpr size_t max_records_size = 64 * kib;
constexpr size_t record_header_size = 8;
constexpr uint32_t signature_record = 1;
constexpr uint32_t parts_record = 2;

std::string encode_record(uint32_t kind, const std::string& bytes) {
    return bytes_of(kind) + bytes_of(static_cast<uint32_t>(bytes.size())) + bytes;
}

std::string encode_records(const Seal& seal) {
    std::string records;
    for (const Signature& signature : seal.signatures) {
        records += encode_record(signature_record, bytes_of(signature.key_id) + signature.bytes);
    }
    if (seal.part_size != 0) {
        std::string bytes = bytes_of(seal.part_size);
        for (const Digest& part : seal.parts) {
            bytes += part.view();
        }
        records += encode_record(parts_record, bytes);
    }
    return records;
}

Digest digest_at(std::string_view bytes, size_t offset) {
    return {.bytes = load<decltype(Digest::bytes)>(bytes, offset)};
}

void decode_record(uint32_t kind, std::string_view bytes, Seal& seal) {
    if (kind == signature_record && bytes.size() > sizeof(Digest)) {
        seal.signatures.push_back(
            {.key_id = digest_at(bytes, 0), .bytes = std::string(bytes.substr(sizeof(Digest)))});
    } else if (kind == parts_record) {
        seal.part_size = load<uint64_t>(bytes);
        for (size_t at = sizeof seal.part_size; at < bytes.size(); at += sizeof(Digest)) {
            seal.parts.push_back(digest_at(bytes, at));
        }
    }
}

} // namespace

std::string encode_seal(const Seal& seal) {
    const std::string records = encode_records(seal);
    if (records.size() > max_records_size) {
        throw Error(Exit::usage, "cannot seal the bundle: it has too many signatures");
    }
    std::string frame = bytes_of(skippable_magic);
    frame += bytes_of(static_cast<uint32_t>(fixed_size + records.size()));
    frame += seal_tag;
    frame += seal.id.view();
    frame += records;
    const Digest checksum = sha256(frame);
    frame += checksum.view();
    return frame;
}

size_t seal_size(std::string_view header) {
    const auto magic = load<uint32_t>(header);
    const size_t length = load<uint32_t>(header, sizeof magic);
    if (magic != skippable_magic || length < fixed_size || length > fixed_size + max_records_size) {
        throw Error(Exit::damaged, "its index is damaged, or it is not an envpack bundle");
    }
    return seal_header_size + length;
}

Seal decode_seal(std::string_view frame) {
    const std::string_view body = frame.substr(0, seal_size(frame) - sizeof(Digest));
    const std::string_view checksum = frame.substr(body.size());
    if (checksum != sha256(body).view() || !body.substr(seal_header_size).starts_with(seal_tag)) {
        throw Error(Exit::damaged, "the seal after its index is damaged");
    }
    const size_t id_offset = seal_header_size + seal_tag.size();
    Seal seal{.id = digest_at(body, id_offset)};
    std::string_view records = body.substr(id_offset + sizeof(Digest));
    while (records.size() >= record_header_size) {
        const auto kind = load<uint32_t>(records);
        const auto length = load<uint32_t>(records, sizeof kind);
        const std::string_view bytes = records.substr(record_header_size, length);
        decode_record(kind, bytes, seal);
        records.remove_prefix(record_header_size + bytes.size());
    }
    return seal;
}

} // namespace envpack
