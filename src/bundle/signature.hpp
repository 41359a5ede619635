#pragma once

#include "base/error.hpp"
#include "base/text.hpp"
#include "bundle/seal.hpp"

namespace envpack {

/// Ed25519 signatures of "envpack bundle\0" and the id. Key files are PEM, as `openssl genpkey -algorithm
/// ed25519` and `openssl pkey -pubout` write them.

/// The key's 32 bytes, in hexadecimal.
std::string read_public_key(const std::string& file);

/// The bytes that are signed for the bundle with this id.
std::string signed_message(const Digest& id);
/// From the first "-----BEGIN" on. Empty if there is no such file.
std::string read_pem_text(const std::string& file);
enum class KeyKind { private_key, public_key };
Error unusable_key(const std::string& file, KeyKind kind);

/// Fails with `Exit::damaged` unless one of `keys` has signed. Any bundle passes if there are no keys.
void require_signature(const Seal& seal, const Strings& keys);

} // namespace envpack
