#include "fetch/certificates.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/hash.hpp"
#include "base/path.hpp"

#include <memory>

#include <openssl/pem.h>
#include <openssl/x509.h>

namespace envpack {
namespace {

constexpr size_t ca_bundle_name_digits = 16;

std::optional<std::string> system_ca_file() {
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem"}) {
        if (fs::exists(file)) {
            return file;
        }
    }
    return std::nullopt;
}

/// Nothing unless `der` is a certificate.
std::optional<std::string> pem_from_der(const std::string& der) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    const std::unique_ptr<X509, void (*)(X509*)> certificate(
        d2i_X509(nullptr, &bytes, static_cast<long>(der.size())), X509_free);
    const std::unique_ptr<BIO, int (*)(BIO*)> memory(BIO_new(BIO_s_mem()), BIO_free);
    if (!certificate || PEM_write_bio_X509(memory.get(), certificate.get()) != 1) {
        return std::nullopt;
    }
    char* text = nullptr;
    const long size = BIO_get_mem_data(memory.get(), &text);
    return std::string(text, static_cast<size_t>(size));
}

/// The certificates in a PEM or DER file, as PEM.
std::string read_certificates(const std::string& file) {
    const std::string bytes = read_file(file);
    const size_t pem_start = bytes.find("-----BEGIN ");
    if (pem_start != std::string::npos) {
        return bytes.substr(pem_start) + "\n";
    }
    const std::optional<std::string> pem = pem_from_der(bytes);
    if (!pem) {
        throw Error(Exit::usage,
                    fmt::format("cannot use the CA file {}: it holds no PEM or DER certificate", file));
    }
    return *pem;
}

} // namespace

std::string make_ca_bundle(const Strings& ca_files, const std::string& folder) {
    Strings files;
    if (const auto system = system_ca_file()) {
        files.push_back(*system);
    }
    for (const auto& file : ca_files) {
        add_unique(files, file);
    }
    if (files.empty()) {
        return "";
    }
    if (files.size() == 1) {
        return files[0];
    }
    std::string certificates;
    for (const auto& file : files) {
        certificates += read_certificates(file);
    }
    const std::string name = sha256(certificates).hex().substr(0, ca_bundle_name_digits);
    std::string bundle = path::join(folder, name + ".pem");
    replace_file(bundle, certificates);
    return bundle;
}

} // namespace envpack
