#include "bundle/frame.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/zstd.hpp"

namespace envpack {

void to_json(Json& json, const Digest& digest) {
    json = digest.hex();
}

void from_json(const Json& json, Digest& digest) {
    const auto parsed = Digest::from_hex(json.get_ref<const std::string&>());
    if (!parsed) {
        throw Error(Exit::damaged, fmt::format("{} is not a SHA-256", dump_json(json)));
    }
    digest = *parsed;
}

void to_json(Json& json, const Frame& frame) {
    json = {{"size", frame.size}, {"raw_size", frame.raw_size}, {"sha256", frame.blocks}};
}

void from_json(const Json& json, Frame& frame) {
    frame = {json.at("size"), json.at("raw_size"), json.at("sha256")};
    constexpr uint64_t best_ratio = 40'000; // zstd's limit: 128 KiB of one byte in a 4-byte block
    if (frame.size == 0 || frame.blocks.size() != (frame.size - 1) / block_size + 1 ||
        frame.raw_size / best_ratio > frame.size) {
        throw Error(Exit::damaged,
                    "a frame's sizes and hashes do not agree, or it expands past the limit of 40,000 times");
    }
}

uint64_t packed_size(std::span<const Frame> frames) {
    uint64_t total = 0;
    for (const Frame& frame : frames) {
        total += frame.size;
    }
    return total;
}

uint64_t raw_size(std::span<const Frame> frames) {
    uint64_t total = 0;
    for (const Frame& frame : frames) {
        total += frame.raw_size;
    }
    return total;
}

PackedFrame pack_frame(std::string_view raw, int level) {
    PackedFrame packed{{0, raw.size(), {}}, zstd::compress(raw, level)};
    packed.frame.size = packed.bytes.size();
    for (uint64_t at = 0; at < packed.frame.size; at += block_size) {
        packed.frame.blocks.push_back(sha256(std::string_view(packed.bytes).substr(at, block_size)));
    }
    return packed;
}

Chunks verified_blocks(const ByteSource& source, uint64_t offset, const Frame& frame) {
    return
        [&source, &frame, offset, block = size_t{0}, buffer = std::string()]() mutable -> std::string_view {
            throw_if_interrupted();
            if (block == frame.blocks.size()) {
                return {};
            }
            const uint64_t start = offset + block * block_size;
            buffer.resize(std::min(block_size, frame.size - block * block_size));
            if (const size_t count = source.read_at(start, buffer); count != buffer.size()) {
                throw Error(Exit::damaged, fmt::format("it is cut short at byte {}", start + count));
            }
            if (sha256(buffer) != frame.blocks[block++]) {
                throw Error(Exit::damaged, fmt::format("bytes {} to {} do not have their SHA-256", start,
                                                       start + buffer.size() - 1));
            }
            return buffer;
        };
}

void verify_frame(const ByteSource& source, uint64_t offset, const Frame& frame) {
    for (const Chunks next = verified_blocks(source, offset, frame); !next().empty();) {
    }
}

Chunks decode_frame(const ByteSource& source, uint64_t offset, const Frame& frame) {
    // A frame touches no more of its window than it has content, and conda declares 128 MiB even for tiny
    // ones.
    const int window_log = frame.raw_size <= max_window ? 27 : std::countr_zero(max_window);
    return [next = zstd::decompress(verified_blocks(source, offset, frame), window_log),
            left = frame.raw_size, offset]() mutable {
        const std::string_view chunk = next();
        if (chunk.size() > left || (chunk.empty() && left != 0)) {
            throw Error(Exit::damaged,
                        fmt::format("the frame at byte {} does not have its stated length", offset));
        }
        left -= chunk.size();
        return chunk;
    };
}

} // namespace envpack
