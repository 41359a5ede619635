#include "manifest/manifest.hpp"

#include "base/path.hpp"

namespace envpack {

std::string Manifest::folder() const {
    return std::string(path::parent(file));
}

std::string Manifest::lock_file() const {
    return path::join(folder(), std::string(path::stem(file)) + ".lock");
}

} // namespace envpack
