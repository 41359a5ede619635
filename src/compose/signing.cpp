#include "compose/signing.hpp"

#include "base/ed25519.hpp"

namespace envpack {

Signature add_signature(Seal& seal, const std::string& key_file) {
    const std::optional<ed25519::Signed> made =
        ed25519::sign(signed_message(seal.id), read_pem_text(key_file));
    if (!made) {
        throw unusable_key(key_file, KeyKind::private_key);
    }
    const Digest key_id = sha256(made->public_key.view());
    std::erase_if(seal.signatures, [&](const Signature& other) { return other.key_id == key_id; });
    seal.signatures.push_back({.key_id = key_id, .bytes = made->signature});
    return seal.signatures.back();
}

} // namespace envpack
