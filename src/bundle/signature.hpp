#pragma once

#include "base/text.hpp"
#include "bundle/seal.hpp"

namespace envpack {

/// Ed25519 signatures of "envpack bundle\0" and the id. Key files are PEM, as `openssl genpkey -algorithm
/// ed25519` and `openssl pkey -pubout` write them.

/// The key's 32 bytes, in hexadecimal.
std::string read_public_key(const std::string& file);

/// Replaces an earlier signature by the same key.
Signature add_signature(Seal& seal, const std::string& key_file);

/// Fails with `Exit::damaged` unless one of `keys` has signed. Any bundle passes if there are no keys.
void require_signature(const Seal& seal, const Strings& keys);

} // namespace envpack
