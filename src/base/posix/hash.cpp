// The part of hash.hpp that OpenSSL does.
#include "base/hash.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

namespace envpack {
namespace {

void expect_openssl(bool succeeded) {
    if (!succeeded) {
        throw Error(Exit::failure, "cannot compute a hash: OpenSSL failed");
    }
}

const EVP_MD* sha256_algorithm() {
    static const EVP_MD* const fetched = [] {
        // A host's FIPS configuration would ask a static program for a provider that it cannot load.
        OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
        return EVP_MD_fetch(nullptr, "SHA256", nullptr);
    }();
    return fetched;
}

} // namespace

std::string in_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0'); // OpenSSL adds a NUL
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
    text.pop_back();
    return text;
}

Sha256::Sha256()
    : m_context(EVP_MD_CTX_new(), [](void* context) { EVP_MD_CTX_free(static_cast<EVP_MD_CTX*>(context)); }) {
    expect_openssl(m_context && EVP_DigestInit_ex(static_cast<EVP_MD_CTX*>(m_context.get()),
                                                  sha256_algorithm(), nullptr) == 1);
}

void Sha256::update(std::string_view bytes) {
    expect_openssl(EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(m_context.get()), bytes.data(), bytes.size()) ==
                   1);
}

Digest Sha256::finish() {
    Digest digest;
    auto* output = reinterpret_cast<unsigned char*>(digest.bytes.data());
    expect_openssl(EVP_DigestFinal_ex(static_cast<EVP_MD_CTX*>(m_context.get()), output, nullptr) == 1);
    return digest;
}

std::string hash_of(const Chunks& chunks, const std::string& algorithm) {
    expect_openssl(sha256_algorithm() != nullptr); // which also starts OpenSSL
    const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> method(EVP_MD_fetch(nullptr, algorithm.c_str(), nullptr),
                                                            EVP_MD_free);
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    expect_openssl(method && context && EVP_DigestInit_ex(context.get(), method.get(), nullptr) == 1);
    for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
        expect_openssl(EVP_DigestUpdate(context.get(), chunk.data(), chunk.size()) == 1);
    }
    std::array<char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    expect_openssl(EVP_DigestFinal_ex(context.get(), reinterpret_cast<unsigned char*>(bytes.data()), &size) ==
                   1);
    return in_hex({bytes.data(), size});
}

std::string hash_of_file(const std::string& path, const std::string& algorithm) {
    return hash_of(File::open(path).chunks(), algorithm);
}

} // namespace envpack
