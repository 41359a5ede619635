#include "base/hash.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

#include <charconv>

#include <openssl/crypto.h>
#include <openssl/evp.h>

namespace envpack {
namespace {

void expect(bool succeeded) {
    if (!succeeded) {
        throw Error(Exit::failure, "cannot compute a SHA-256: OpenSSL failed");
    }
}

const EVP_MD* algorithm() {
    static const EVP_MD* const fetched = [] {
        // A host's FIPS configuration would ask a static program for a provider that it cannot load.
        OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
        return EVP_MD_fetch(nullptr, "SHA256", nullptr);
    }();
    return fetched;
}

} // namespace

std::optional<Digest> Digest::from_hex(std::string_view text) {
    Digest digest;
    if (text.size() != 2 * digest.bytes.size()) {
        return std::nullopt;
    }
    for (char& byte : digest.bytes) {
        unsigned value = 0;
        if (std::from_chars(text.data(), text.data() + 2, value, 16).ptr != text.data() + 2) {
            return std::nullopt;
        }
        byte = static_cast<char>(value);
        text.remove_prefix(2);
    }
    return digest;
}

std::string Digest::hex() const {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    text.reserve(2 * bytes.size());
    for (const unsigned char byte : bytes) {
        text += digits[byte >> 4U];
        text += digits[byte & 15U];
    }
    return text;
}

std::string Digest::base64() const {
    std::string text(45, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
    text.resize(43);
    for (char& letter : text) {
        letter = letter == '+' ? '-' : letter == '/' ? '_' : letter;
    }
    return text;
}

Sha256::Sha256() : m_context(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    expect(m_context && EVP_DigestInit_ex(m_context.get(), algorithm(), nullptr) == 1);
}

void Sha256::update(std::string_view bytes) {
    expect(EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size()) == 1);
}

Digest Sha256::finish() {
    Digest digest;
    expect(EVP_DigestFinal_ex(m_context.get(), reinterpret_cast<unsigned char*>(digest.bytes.data()),
                              nullptr) == 1);
    return digest;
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

} // namespace envpack
