#pragma once

#include "base/hash.hpp"

/// A public key is no hash, but has the size of a `Digest`.
namespace envpack::ed25519 {

/// Nothing unless `pem` holds such a public key.
std::optional<Digest> public_key_in(const std::string& pem);

bool is_signature(std::string_view signature, std::string_view message, const Digest& public_key);

struct Signed {
    Digest public_key;
    std::string signature;
};

/// Nothing unless `pem` holds such a private key. Only the builder has this.
std::optional<Signed> sign(std::string_view message, const std::string& pem);

} // namespace envpack::ed25519
