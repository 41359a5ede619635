// The part of hash.hpp and of ed25519.hpp that a library does. Windows has no Ed25519, and Debian has
// libgcrypt for it, but no OpenSSL.
#include "base/ed25519.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/windows/win32.hpp"

#include <gcrypt.h>
#include <wincrypt.h>

namespace envpack {
namespace {

using Expression = std::unique_ptr<gcry_sexp, decltype(&gcry_sexp_release)>;

void start_libgcrypt() {
    [[maybe_unused]] static const bool is_started = [] {
        gcry_check_version(nullptr);
        gcry_control(GCRYCTL_DISABLE_SECMEM, 0); // it holds no secret
        return gcry_control(GCRYCTL_INITIALIZATION_FINISHED, 0) == 0;
    }();
}

gcry_md_hd_t new_sha256() {
    start_libgcrypt();
    gcry_md_hd_t context = nullptr;
    if (gcry_md_open(&context, GCRY_MD_SHA256, 0) != 0) {
        throw Error(Exit::failure, "cannot compute a hash: libgcrypt failed");
    }
    return context;
}

/// Each %b of the pattern takes one of the two values.
Expression expression(const char* pattern, std::string_view first, std::string_view second = {}) {
    gcry_sexp_t made = nullptr;
    if (gcry_sexp_build(&made, nullptr, pattern, static_cast<int>(first.size()), first.data(),
                        static_cast<int>(second.size()), second.data()) != 0) {
        throw Error(Exit::failure,
                    "cannot check its signature: libgcrypt failed, perhaps for lack of memory");
    }
    return {made, gcry_sexp_release};
}

} // namespace

Sha256::Sha256()
    : m_context(new_sha256(), [](void* context) { gcry_md_close(static_cast<gcry_md_hd_t>(context)); }) {}

void Sha256::update(std::string_view bytes) {
    gcry_md_write(static_cast<gcry_md_hd_t>(m_context.get()), bytes.data(), bytes.size());
}

Digest Sha256::finish() {
    Digest digest;
    std::memcpy(digest.bytes.data(), gcry_md_read(static_cast<gcry_md_hd_t>(m_context.get()), GCRY_MD_SHA256),
                digest.bytes.size());
    return digest;
}

std::string in_base64(std::string_view bytes) {
    std::string text(2 * bytes.size() + kib, '\0');
    auto size = static_cast<DWORD>(text.size());
    CryptBinaryToStringA(reinterpret_cast<const BYTE*>(bytes.data()), static_cast<DWORD>(bytes.size()),
                         CRYPT_STRING_BASE64 | CRYPT_STRING_NOCRLF, text.data(), &size);
    text.resize(size);
    return text;
}

std::optional<Digest> ed25519::public_key_in(const std::string& pem) {
    // Every such key starts with these bytes (RFC 8410).
    constexpr std::string_view header("\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00", 12);
    const std::string text = join(words(before(after(pem, "-----BEGIN PUBLIC KEY-----"), "-----END")), "");
    std::string bytes(text.size(), '\0');
    auto size = static_cast<DWORD>(bytes.size());
    const bool is_decoded =
        CryptStringToBinaryA(text.c_str(), 0, CRYPT_STRING_BASE64, reinterpret_cast<BYTE*>(bytes.data()),
                             &size, nullptr, nullptr) != 0;
    if (!is_decoded || size != header.size() + sizeof(Digest) || !bytes.starts_with(header)) {
        return std::nullopt;
    }
    return Digest{load<decltype(Digest::bytes)>(bytes, header.size())};
}

bool ed25519::is_signature(std::string_view signature, std::string_view message, const Digest& public_key) {
    constexpr size_t half = sizeof(Digest);
    if (signature.size() != 2 * half) {
        return false;
    }
    start_libgcrypt();
    const Expression key =
        expression("(public-key (ecc (curve Ed25519) (flags eddsa) (q %b)))", public_key.view());
    const Expression data = expression("(data (flags eddsa) (hash-algo sha512) (value %b))", message);
    const Expression value =
        expression("(sig-val (eddsa (r %b) (s %b)))", signature.substr(0, half), signature.substr(half));
    return gcry_pk_verify(value.get(), data.get(), key.get()) == 0;
}

} // namespace envpack
