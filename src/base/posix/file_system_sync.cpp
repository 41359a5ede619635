// No signal ends a syncfs, and a process cannot exit while one of its threads is in that call. So a child
// makes it, and is left to finish alone after an interrupt.

#include "base/detached_task.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"

#include <unistd.h>

namespace envpack {
namespace {

/// 0, or the error's number. That a file system cannot flush is no error.
int flush_file_system(int descriptor) {
    if (syncfs(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP) {
        return 0;
    }
    if (errno != ENOSYS) {
        return errno;
    }
    sync();
    return 0;
}

int flush_interruptibly(const File& file) {
    constexpr std::chrono::milliseconds pause_between_looks(50);
    const auto flush = [&] { return flush_file_system(file.descriptor()); };
    const std::optional<DetachedTask> task = DetachedTask::start(flush, {&file});
    if (!task) { // shared servers limit each user's processes
        return flush();
    }
    while (true) {
        throw_if_interrupted();
        if (const std::optional<int> error_number = task->wait(pause_between_looks)) {
            return *error_number;
        }
    }
}

} // namespace

void File::sync_file_system() const {
    const int error_number = flush_interruptibly(*this);
    if (error_number != 0) {
        throw system_error("flush", m_path, error_number);
    }
}

} // namespace envpack
