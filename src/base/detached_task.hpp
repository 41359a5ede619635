#pragma once

#include "base/file.hpp"

#include <chrono>
#include <functional>
#include <vector>

namespace envpack {

/// Work that a copy of this process does, and finishes alone if this process ends first. The copy has one
/// thread and no terminal, and no interrupt stops it. It lets go of every file that is not in `kept`, so that
/// nobody waits for it to release a lock or to close envpack's output.
class DetachedTask {
public:
    /// `work` returns 0, or an error's number. Nothing if this user may start no more processes.
    static std::optional<DetachedTask> start(const std::function<int()>& work,
                                             const std::vector<const File*>& kept);

    /// What the work returned, or EINTR if it threw or was killed. Nothing if it is still going on after
    /// `limit`, or when a signal comes.
    std::optional<int> wait(std::chrono::milliseconds limit) const;

    int process_id() const { return m_process_id; }

private:
    DetachedTask(int process_id, File sign_of_life)
        : m_process_id(process_id), m_sign_of_life(std::move(sign_of_life)) {}

    int m_process_id;
    File m_sign_of_life; ///< a pipe that the copy's exit closes
};

} // namespace envpack
