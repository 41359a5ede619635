#include "known/libraries.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace envpack::libraries {
namespace {

/// `patterns` are names without "lib" and ".so", separated by blanks; a final * matches any rest.
bool is_one_of(std::string_view name, std::string_view patterns) {
    if (!name.starts_with("lib") || unversioned(name).empty()) {
        return false;
    }
    const std::string_view stem = before(name.substr(3), ".so");
    for (; !patterns.empty(); patterns = after(patterns, " ")) {
        const std::string_view pattern = before(patterns, " ");
        if (pattern.ends_with('*') ? stem.starts_with(before(pattern, "*")) : stem == pattern) {
            return true;
        }
    }
    return false;
}

} // namespace

std::string_view unversioned(std::string_view name) {
    const size_t end = name.ends_with(".so") ? name.size() - 3 : name.find(".so.");
    if (end == std::string_view::npos ||
        name.find_first_not_of(".0123456789", end + 3) != std::string_view::npos) {
        return {};
    }
    return name.substr(0, end + 3);
}

bool is_gpu(std::string_view name) {
    // auditwheel's private copies, such as libcudart-80664282.so.10.2, are opened by no other name.
    const bool private_copy = before(name, ".so").find_first_of("-.") != std::string_view::npos &&
                              !name.starts_with("libnvrtc-builtins.so");
    return !private_copy &&
           is_one_of(name, "cudart cudnn* cublas* cufft* curand cusolver* cusparse* cupti cufile* cutensor* "
                           "nccl nvrtc* nvJitLink nvfatbin nvjpeg* nvToolsExt nvtx3interop nvvm npp* "
                           "nvinfer* nvonnxparser nvparsers nvshmem_host");
}

bool is_driver(std::string_view name) {
    return is_one_of(name, "cuda nvidia-* cudadebugger nvcuvid nvoptix dxcore");
}

bool is_glibc(std::string_view name) {
    return name.starts_with("ld-linux") ||
           is_one_of(name, "c m mvec pthread dl rt util resolv anl nss_* BrokenLocale thread_db");
}

bool is_used_by_host(std::string_view name) {
    return is_one_of(
        name,
        "stdc++ gcc_s gomp z bz2 lzma zstd lz4 brotli* ssl crypto crypt curl* ssh* nghttp* idn* psl rtmp "
        "unistring gnutls nettle hogweed gmp tasn1 p11-kit ffi krb5* k5crypto gssapi* com_err keyutils "
        "ldap* lber* sasl2 nss3 nssutil3 smime3 ssl3 nspr4 plc4 plds4 pcre* selinux tinfo* ncurses* "
        "readline edit expat xml2 icu* sqlite3 uuid acl attr cap pam* systemd gcrypt gpg-error iconv");
}

bool is_decoy(std::string_view path) {
    return contains(path, "/stubs/") || contains(path, "compat/");
}

} // namespace envpack::libraries
