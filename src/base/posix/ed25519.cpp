#include "base/ed25519.hpp"

#include "base/error.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>

namespace envpack::ed25519 {
namespace {

using Key = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;
using DigestContext = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;
using Bio = std::unique_ptr<BIO, int (*)(BIO*)>;

const unsigned char* unsigned_bytes(std::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// Keeps OpenSSL from asking for one.
int no_passphrase(char*, int, int, void*) {
    return 0;
}

Bio input_of(const std::string& pem) {
    sha256(""); // starts OpenSSL without the host's configuration
    return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

std::optional<Digest> public_part(const Key& key) {
    if (!key || EVP_PKEY_get_id(key.get()) != EVP_PKEY_ED25519) {
        return std::nullopt;
    }
    Digest raw;
    size_t size = raw.bytes.size();
    EVP_PKEY_get_raw_public_key(key.get(), reinterpret_cast<unsigned char*>(raw.bytes.data()), &size);
    return raw;
}

} // namespace

std::optional<Digest> public_key_in(const std::string& pem) {
    return public_part(
        {PEM_read_bio_PUBKEY(input_of(pem).get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free});
}

bool is_signature(std::string_view signature, std::string_view message, const Digest& public_key) {
    const Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(public_key.view()),
                                              public_key.bytes.size()),
                  EVP_PKEY_free);
    const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (!key || !context || EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1) {
        throw Error(Exit::failure, "cannot check its signature: OpenSSL failed, perhaps for lack of memory");
    }
    return EVP_DigestVerify(context.get(), unsigned_bytes(signature), signature.size(),
                            unsigned_bytes(message), message.size()) == 1;
}

std::optional<Signed> sign(std::string_view message, const std::string& pem) {
    const Key key(PEM_read_bio_PrivateKey(input_of(pem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
    const std::optional<Digest> public_key = public_part(key);
    if (!public_key) {
        return std::nullopt;
    }
    size_t size = 2 * public_key->bytes.size();
    std::string signature(size, '\0');
    const DigestContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (!context || EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1 ||
        EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                       unsigned_bytes(message), message.size()) != 1) {
        throw Error(Exit::failure, "cannot sign: OpenSSL failed, perhaps for lack of memory");
    }
    return Signed{.public_key = *public_key, .signature = signature};
}

} // namespace envpack::ed25519
