#include "prefix/late_clean_up.hpp"

#include "base/detached_task.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/report.hpp"

namespace envpack {

void finish_clean_up(const std::string& prefix, std::optional<FileLock>& lock, const File& flushed,
                     const std::function<void()>& clean_up) {
    constexpr std::chrono::seconds patience(1);
    const auto work = [&] {
        clean_up();
        return 0;
    };
    std::optional<DetachedTask> task;
    // On a file system with no locks, the claim names this process, and would end with it.
    if (lock && lock->is_enforced()) {
        task = DetachedTask::start(work, {&lock->file(), &flushed});
    }
    if (!task) {
        const Uninterruptible cleaning_up;
        clean_up();
        return;
    }
    lock.reset();
    const std::optional<int> error_number = task->wait(patience);
    if (!error_number) {
        report::step(fmt::format("Process {} finishes the clean-up of {} in the background",
                                 task->process_id(), prefix));
    } else if (*error_number != 0) {
        throw Error(Exit::failure,
                    fmt::format("cannot clean up {}: not every file could be removed", prefix));
    }
}

} // namespace envpack
