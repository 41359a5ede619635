#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace envpack {

constexpr uint64_t kib = 1024;
constexpr uint64_t mib = 1024 * kib;

/// A stream that is pulled: each call gives the next bytes, valid until the next call; empty at the end.
using Chunks = std::function<std::string_view()>;

/// A stream of `bytes`, which must outlive it.
Chunks chunks_of(std::string_view bytes);
/// All of a stream. Throws past `limit` bytes; `what` names it in that message.
std::string read_all(const Chunks& chunks, uint64_t limit, std::string_view what);

/// Bytes that are read by position.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    /// Fills `into`, unless the end comes first. Returns the number of bytes read.
    virtual size_t read_at(uint64_t offset, std::span<char> into) const = 0;
    /// Up to `length` bytes.
    std::string slice(uint64_t offset, size_t length) const;
    /// A stream of everything. The source must outlive it.
    Chunks chunks() const;
};

class MemorySource : public ByteSource {
public:
    explicit MemorySource(std::string_view bytes) : m_bytes(bytes) {}
    size_t read_at(uint64_t offset, std::span<char> into) const override;

private:
    std::string_view m_bytes;
};

/// The little-endian value at `offset`. Bytes past the end read as zero.
template <typename T>
T load(std::string_view bytes, size_t offset = 0) {
    T value{};
    if (offset < bytes.size()) {
        std::memcpy(&value, bytes.data() + offset, std::min(sizeof value, bytes.size() - offset));
    }
    return value;
}

template <typename T>
std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace envpack
