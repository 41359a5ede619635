#include "bundle/signature.hpp"

#include "base/ed25519.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"

namespace envpack {

std::string signed_message(const Digest& id) {
    return std::string("envpack bundle").append(1, '\0').append(id.view());
}

std::string read_pem_text(const std::string& file) {
    constexpr uint64_t max_key_file_size = mib;
    if (!fs::exists(file) || fs::is_folder(file)) {
        return {};
    }
    std::string text = read_all(File::open(file).chunks(), max_key_file_size, file);
    std::erase(text, '\0'); // the file may be in UTF-16
    text.erase(0, text.find("-----BEGIN"));
    return text;
}

Error unusable_key(const std::string& file, KeyKind kind) {
    const bool is_private = kind == KeyKind::private_key;
    std::string cause = "there is no such file";
    if (fs::exists(file)) {
        cause = fmt::format("it is not an Ed25519 {} key in PEM form", is_private ? "private" : "public");
    }
    const char* hint =
        is_private ? "make one with: openssl genpkey -algorithm ed25519 -out key.pem"
                   : "make it from the private key with: openssl pkey -in key.pem -pubout -out key.pub";
    return {Exit::usage, fmt::format("cannot use the key {}: {}", file, cause), hint};
}

std::string read_public_key(const std::string& file) {
    const std::optional<Digest> key = ed25519::public_key_in(read_pem_text(file));
    if (!key) {
        throw unusable_key(file, KeyKind::public_key);
    }
    return key->hex();
}

void require_signature(const Seal& seal, const Strings& keys) {
    if (keys.empty()) {
        return;
    }
    std::string cause =
        seal.signatures.empty() ? "it is not signed" : "it is signed, but not with a trusted key";
    for (const std::string& key : keys) {
        const Digest raw_key = Digest::from_hex(key).value_or(Digest());
        const Digest key_id = sha256(raw_key.view());
        for (const Signature& signature : seal.signatures) {
            if (signature.key_id != key_id) {
                continue;
            }
            if (ed25519::is_signature(signature.bytes, signed_message(seal.id), raw_key)) {
                return;
            }
            cause = "it was altered after it was signed";
        }
    }
    throw Error(
        Exit::damaged, cause,
        "get it again from its maker, who signs it with `envpack sign`; --trust takes their public key");
}

} // namespace envpack
