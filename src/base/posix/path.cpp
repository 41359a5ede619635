#include "base/path.hpp"

#include <fnmatch.h>

namespace envpack::path {

bool name_matches(const std::string& pattern, const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

} // namespace envpack::path
