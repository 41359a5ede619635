#include "prefix/fingerprint.hpp"

#include "base/fs.hpp"

namespace envpack {

Fingerprint Fingerprint::absent() {
    return Fingerprint("");
}

Fingerprint Fingerprint::of_content(const Digest& sha256) {
    return Fingerprint(sha256.hex());
}

Fingerprint Fingerprint::of_link(const std::string& target) {
    return Fingerprint("-> " + target);
}

Fingerprint Fingerprint::other() {
    return Fingerprint("?");
}

Fingerprint Fingerprint::of_path(const std::string& path) {
    switch (fs::status(path).kind) {
    case fs::Kind::absent:
        return absent();
    case fs::Kind::file:
        return of_content(sha256_of_file(path));
    case fs::Kind::link:
        return of_link(fs::read_link(path));
    default:
        return other();
    }
}

} // namespace envpack
