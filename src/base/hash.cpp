#include "base/hash.hpp"

#include "base/file.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <map>

namespace envpack {

// OpenSSL writes hex in upper case only, and fmt would parse a format for each byte of every file's digest.
std::string in_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    text.reserve(2 * bytes.size());
    for (const unsigned char byte : bytes) {
        text += digits[byte / 16];
        text += digits[byte % 16];
    }
    return text;
}

std::optional<Digest> Digest::from_hex(std::string_view text) {
    Digest digest;
    if (text.size() != 2 * digest.bytes.size()) {
        return std::nullopt;
    }
    for (char& byte : digest.bytes) {
        const auto parsed = byte_from_hex(text.substr(0, 2));
        if (!parsed) {
            return std::nullopt;
        }
        byte = *parsed;
        text.remove_prefix(2);
    }
    return digest;
}

std::string Digest::hex() const {
    return in_hex(view());
}

std::string Digest::base64() const {
    std::string text = in_base64(view());
    text.resize(text.find('='));
    std::replace(text.begin(), text.end(), '+', '-');
    std::replace(text.begin(), text.end(), '/', '_');
    return text;
}

Digest sha256(std::string_view bytes) {
    return sha256(chunks_of(bytes));
}

Digest sha256(const Chunks& chunks) {
    Sha256 hash;
    for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
        hash.update(chunk);
    }
    return hash.finish();
}

Digest sha256_of_file(const std::string& path) {
    return sha256(File::open(path).chunks());
}

size_t hash_digits(std::string_view algorithm) {
    static const std::map<std::string_view, size_t> digits{{"md5", 32},    {"sha1", 40},   {"sha224", 56},
                                                           {"sha256", 64}, {"sha384", 96}, {"sha512", 128}};
    return digits.contains(algorithm) ? digits.at(algorithm) : 0;
}

} // namespace envpack
