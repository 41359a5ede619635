#include "base/file_lock.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"

namespace envpack {

FileLock FileLock::hold(const std::string& path, std::string_view what, Share share) {
    while (true) {
        fs::make_folders(std::string(path::parent(path)));
        if (auto lock = acquire(path, what, share)) {
            return std::move(*lock);
        }
    }
}

} // namespace envpack
