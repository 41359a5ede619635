#include "base/bytes.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <utility>

namespace envpack {

Chunks chunks_of(std::string_view bytes) {
    return [bytes]() mutable { return std::exchange(bytes, {}); };
}

std::string read_all(const Chunks& chunks, uint64_t limit, std::string_view what) {
    std::string all;
    for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
        if (all.size() + chunk.size() > limit) {
            throw Error(Exit::damaged,
                        fmt::format("{} is larger than the limit of {}", what, human_size(limit)));
        }
        all.append(chunk);
    }
    return all;
}

std::string ByteSource::slice(uint64_t offset, size_t length) const {
    // The buffer grows in steps, so that a false length in a damaged file costs no memory.
    constexpr size_t first_step = 64 * kib;
    constexpr size_t growth_factor = 8;
    std::string bytes;
    while (bytes.size() < length) {
        const size_t done = bytes.size();
        const size_t next_size = std::max(growth_factor * done, first_step);
        bytes.resize(std::min(length, next_size));
        const size_t count = read_at(offset + done, std::span(bytes).subspan(done));
        if (done + count < bytes.size()) {
            bytes.resize(done + count);
            break;
        }
    }
    return bytes;
}

Chunks ByteSource::chunks() const {
    constexpr size_t first_chunk = 16 * kib; // most files are small
    constexpr size_t later_chunk = 256 * kib;
    return [this, offset = uint64_t{0}, buffer = std::string()]() mutable {
        throw_if_interrupted();
        buffer.resize(offset < first_chunk ? first_chunk : later_chunk);
        const size_t count = read_at(offset, buffer);
        offset += count;
        return std::string_view(buffer.data(), count);
    };
}

size_t MemorySource::read_at(uint64_t offset, std::span<char> into) const {
    if (offset >= m_bytes.size()) {
        return 0;
    }
    return m_bytes.copy(into.data(), into.size(), offset);
}

} // namespace envpack
