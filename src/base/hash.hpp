#pragma once

#include "base/bytes.hpp"

#include <array>
#include <memory>
#include <optional>

namespace envpack {

std::string in_hex(std::string_view bytes);
std::string in_base64(std::string_view bytes);

/// A SHA-256 value.
struct Digest {
    std::array<char, 32> bytes{};

    static std::optional<Digest> from_hex(std::string_view text);
    std::string_view view() const { return {bytes.data(), bytes.size()}; }
    std::string hex() const;
    /// URL-safe and unpadded, as a wheel's RECORD has it.
    std::string base64() const;
    bool operator==(const Digest&) const = default;
};

class Sha256 {
public:
    Sha256();
    void update(std::string_view bytes);
    Digest finish();

private:
    std::unique_ptr<void, void (*)(void*)> m_context; ///< the library's
};

Digest sha256(std::string_view bytes);
Digest sha256(const Chunks& chunks);
Digest sha256_of_file(const std::string& path);

/// The number of hex digits in a hash, for the algorithms that pip knows, such as "sha512". 0 for any other.
size_t hash_digits(std::string_view algorithm);
/// In hex. `algorithm` is one that `hash_digits` knows. Only the builder has these two.
std::string hash_of(const Chunks& chunks, const std::string& algorithm);
std::string hash_of_file(const std::string& path, const std::string& algorithm);

} // namespace envpack
