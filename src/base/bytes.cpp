#include "base/bytes.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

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
    std::string bytes;
    for (size_t done = 0; done < length;) { // in steps, so that a false length costs no memory
        bytes.resize(std::min<size_t>(length, std::max<size_t>(8 * done, 64 * kib)));
        done += read_at(offset + done, std::span(bytes).subspan(done));
        if (done < bytes.size()) {
            return bytes.erase(done);
        }
    }
    return bytes;
}

Chunks ByteSource::chunks() const {
    return [this, offset = uint64_t{0}, buffer = std::string()]() mutable {
        throw_if_interrupted();
        buffer.resize(offset < 16 * kib ? 16 * kib : 256 * kib); // most files are small
        const size_t count = read_at(offset, buffer);
        offset += count;
        return std::string_view(buffer.data(), count);
    };
}

size_t MemorySource::read_at(uint64_t offset, std::span<char> into) const {
    return offset >= m_bytes.size() ? 0 : m_bytes.copy(into.data(), into.size(), offset);
}

} // namespace envpack
