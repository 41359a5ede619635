#include "base/error.hpp"

#include <system_error>

namespace envpack {
namespace {

std::string remedy(int error_number) {
    switch (error_number) {
    case ENOSPC:
#ifdef EDQUOT
    case EDQUOT:
#endif
        return "free some space there, or choose another disk, and run the same command again";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check the permissions, or choose a place that this user may use";
    case ENOENT:
    case ENOTDIR:
        return "check the path";
    case EMFILE:
        return "allow more open files with `ulimit -n`, or give fewer --jobs";
    case ENOMEM:
        return "free some memory, or give fewer --jobs";
    default:
        return {};
    }
}

} // namespace

Error Error::during(std::string_view action) const {
    return {m_code, fmt::format("cannot {}: {}", action, what()), m_hint};
}

Error system_error(std::string_view action, std::string_view path, int error_number) {
    return {Exit::failure,
            fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error_number)),
            remedy(error_number)};
}

} // namespace envpack
