#pragma once

#include "base/file_lock.hpp"

#include <functional>

namespace envpack {

/// Finishes a clean-up that an interrupt has stopped, since removing gigabytes can take ten seconds. What a
/// second is not enough for goes on in another process. That one takes over `lock`, so the next command on
/// `prefix` waits for it, and finds the room free. Nobody sees what `clean_up` prints. Of the open files, it
/// may use only the lock and `flushed`.
void finish_clean_up(const std::string& prefix, std::optional<FileLock>& lock, const File& flushed,
                     const std::function<void()>& clean_up);

} // namespace envpack
