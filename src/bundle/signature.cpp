#include "bundle/signature.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>

namespace envpack {
namespace {

using Key = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;
using Context = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

enum class Half { secret, open };

unsigned char* unsigned_bytes(char* bytes) {
    return reinterpret_cast<unsigned char*>(bytes);
}

std::string message_for(const Digest& id) {
    return std::string("envpack bundle").append(1, '\0').append(id.view());
}

Key read_key(const std::string& file, Half half) {
    sha256(""); // starts OpenSSL without the host's configuration
    std::string text =
        fs::exists(file) && !fs::is_folder(file) ? read_all(File::open(file).chunks(), mib, file) : "";
    std::erase(text, '\0'); // UTF-16
    text.erase(0, text.find("-----BEGIN"));
    const std::unique_ptr<BIO, int (*)(BIO*)> input(
        BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
    Key key(half == Half::secret
                ? PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, nullptr)
                : PEM_read_bio_PUBKEY(
                      input.get(), nullptr, [](char*, int, int, void*) { return 0; }, nullptr),
            EVP_PKEY_free);
    if (!key || EVP_PKEY_get_id(key.get()) != EVP_PKEY_ED25519) {
        throw Error(Exit::usage,
                    fmt::format("cannot use the key {}: {}", file,
                                fs::exists(file) ? fmt::format("it is not an Ed25519 {} key in PEM form",
                                                               half == Half::secret ? "private" : "public")
                                                 : "there is no such file"),
                    half == Half::secret
                        ? "make one with: openssl genpkey -algorithm ed25519 -out key.pem"
                        : "make it from the private key with: openssl pkey -in key.pem -pubout -out key.pub");
    }
    return key;
}

Digest raw_public_key(const Key& key) {
    Digest raw; // not a hash, but of the same size
    size_t size = raw.bytes.size();
    EVP_PKEY_get_raw_public_key(key.get(), unsigned_bytes(raw.bytes.data()), &size);
    return raw;
}

bool is_signed_by(Digest raw_key, Signature signature, const Digest& id) {
    std::string message = message_for(id);
    const Key key(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(raw_key.bytes.data()),
                                              raw_key.bytes.size()),
                  EVP_PKEY_free);
    const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    return key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
           EVP_DigestVerify(context.get(), unsigned_bytes(signature.bytes.data()), signature.bytes.size(),
                            unsigned_bytes(message.data()), message.size()) == 1;
}

} // namespace

std::string read_public_key(const std::string& file) {
    return raw_public_key(read_key(file, Half::open)).hex();
}

Signature add_signature(Seal& seal, const std::string& key_file) {
    const Key key = read_key(key_file, Half::secret);
    Signature signature{sha256(raw_public_key(key).view()), std::string(64, '\0')};
    std::string message = message_for(seal.id);
    size_t size = signature.bytes.size();
    const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (!context || EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get()) != 1 ||
        EVP_DigestSign(context.get(), unsigned_bytes(signature.bytes.data()), &size,
                       unsigned_bytes(message.data()), message.size()) != 1) {
        throw Error(Exit::failure, fmt::format("cannot sign with {}: OpenSSL failed", key_file));
    }
    std::erase_if(seal.signatures, [&](const Signature& other) { return other.key_id == signature.key_id; });
    return seal.signatures.emplace_back(std::move(signature));
}

void require_signature(const Seal& seal, const Strings& keys) {
    std::string cause =
        seal.signatures.empty() ? "it is not signed" : "it is signed, but not with a trusted key";
    for (const auto& key : keys) {
        const Digest raw = Digest::from_hex(key).value_or(Digest());
        for (const Signature& signature : seal.signatures) {
            if (signature.key_id != sha256(raw.view())) {
                continue;
            }
            if (is_signed_by(raw, signature, seal.id)) {
                return;
            }
            cause = "it was altered after it was signed";
        }
    }
    if (!keys.empty()) {
        throw Error(
            Exit::damaged, cause,
            "get it again from its maker, who signs it with `envpack sign`; --trust takes their public key");
    }
}

} // namespace envpack
