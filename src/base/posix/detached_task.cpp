#include "base/detached_task.hpp"

#include "base/interrupt.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace envpack {
namespace {

void keep_only(const std::vector<const File*>& kept, int sign_of_life) {
    constexpr int descriptors_in_use = 256;
    const int nowhere = open("/dev/null", O_RDWR);
    for (int descriptor = 0; descriptor < descriptors_in_use; ++descriptor) {
        const auto is_this_one = [&](const File* file) { return file->descriptor() == descriptor; };
        if (descriptor == sign_of_life || descriptor == nowhere || std::ranges::any_of(kept, is_this_one)) {
            continue;
        }
        if (descriptor > STDERR_FILENO || dup2(nowhere, descriptor) < 0) {
            close(descriptor);
        }
    }
}

[[noreturn]] void work_and_exit(const std::function<int()>& work) {
    setsid();
    const Uninterruptible alone;
    try {
        _exit(work());
    } catch (const std::exception&) {
        _exit(EINTR);
    }
}

} // namespace

std::optional<DetachedTask> DetachedTask::start(const std::function<int()>& work,
                                                const std::vector<const File*>& kept) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return std::nullopt;
    }
    File reading(ends[0], "a pipe");
    const File writing(ends[1], "a pipe");
    const pid_t child = fork();
    if (child == 0) {
        keep_only(kept, writing.descriptor());
        work_and_exit(work);
    }
    if (child < 0) {
        return std::nullopt;
    }
    return DetachedTask(child, std::move(reading));
}

std::optional<int> DetachedTask::wait(std::chrono::milliseconds limit) const {
    pollfd watched{.fd = m_sign_of_life.descriptor(), .events = POLLIN, .revents = 0};
    const bool is_ending = poll(&watched, 1, static_cast<int>(limit.count())) > 0;
    int status = 0;
    const pid_t ended = waitpid(m_process_id, &status, is_ending ? 0 : WNOHANG);
    if (ended == 0 || (ended < 0 && errno == EINTR)) {
        return std::nullopt;
    }
    if (ended < 0) {
        return errno;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

} // namespace envpack
