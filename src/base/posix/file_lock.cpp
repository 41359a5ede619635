#include "base/file_lock.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/report.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace envpack {
namespace {

/// Polls, so that an interrupt is noticed. False if the file system has no locks.
bool wait_for_flock(const File& file, std::string_view what, Share share) {
    constexpr std::chrono::milliseconds pause(50);
    constexpr int silent_tries = 10;
    const int operation = share == Share::yes ? LOCK_SH : LOCK_EX;
    for (int tries = 0;; ++tries) {
        if (flock(file.descriptor(), operation | LOCK_NB) == 0) {
            return true;
        }
        if (errno == ENOLCK || errno == ENOSYS || errno == ENOTSUP) {
            return false;
        }
        if (errno != EWOULDBLOCK && errno != EINTR) {
            throw system_error("lock", file.path());
        }
        if (tries == silent_tries) {
            report::step(fmt::format("Waiting for another envpack that works on {}", what));
        }
        interruptible_sleep(pause);
    }
}

} // namespace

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
    fs::NewFilesLike::apply_to(path);
    lock.m_enforced = wait_for_flock(lock.m_file, what, share);
    if (!lock.has_its_name()) {
        return std::nullopt;
    }
    return lock;
}

std::optional<FileLock> FileLock::share_existing(const std::string& path, std::string_view what) {
    while (true) {
        const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0) {
            if (errno == ENOENT || errno == ENOTDIR || errno == EACCES) {
                return std::nullopt;
            }
            throw system_error("lock", path);
        }
        FileLock lock(File(descriptor, path));
        lock.m_enforced = wait_for_flock(lock.m_file, what, Share::yes);
        if (lock.has_its_name()) {
            return lock;
        }
    }
}

bool FileLock::has_its_name() const {
    struct stat held {};
    struct stat named {};
    return fstat(m_file.descriptor(), &held) == 0 && lstat(m_file.path().c_str(), &named) == 0 &&
           held.st_ino == named.st_ino;
}

} // namespace envpack
