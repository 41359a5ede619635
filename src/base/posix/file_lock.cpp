#include "base/file_lock.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace envpack {

std::optional<FileLock> FileLock::acquire(const std::string& path, std::string_view what, Share share) {
    throw_if_interrupted();
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        if (errno == ENOENT) {
            return std::nullopt;
        }
        throw system_error("create the lock", path);
    }
    FileLock lock(File(descriptor, path));
    for (int tries = 0; flock(descriptor, (share == Share::yes ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0;
         ++tries) {
        if (errno == ENOLCK || errno == ENOSYS || errno == ENOTSUP) {
            lock.m_enforced = false;
            break;
        }
        if (errno != EWOULDBLOCK && errno != EINTR) {
            throw system_error("lock", path);
        }
        if (tries == 10) {
            report::step(fmt::format("Waiting for another envpack that works on {}", what));
        }
        interruptible_sleep(std::chrono::milliseconds(50));
    }
    return lock.has_its_name() ? std::optional(std::move(lock)) : std::nullopt;
}

bool FileLock::has_its_name() const {
    struct stat held {};
    struct stat named {};
    return fstat(m_file.descriptor(), &held) == 0 && lstat(m_file.path().c_str(), &named) == 0 &&
           held.st_ino == named.st_ino;
}

FileLock FileLock::hold(const std::string& path, std::string_view what, Share share) {
    for (;;) {
        fs::make_folders(std::string(path::parent(path)));
        if (auto lock = acquire(path, what, share)) {
            return std::move(*lock);
        }
    }
}

} // namespace envpack
