#include "base/write_behind.hpp"

#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace envpack {

// A descriptor of its own, since Linux reports a write error once to each.
WriteBehind::WriteBehind(const std::string& folder) : m_folder(File::open(folder)) {
    try {
        m_thread = std::thread([this] { work(); });
    } catch (const std::system_error&) {
        m_done = true; // the user may start no more threads
    }
}

WriteBehind::~WriteBehind() {
    {
        const std::lock_guard lock(m_mutex);
        m_done = true;
    }
    m_wake.notify_one();
    if (m_thread.joinable()) {
        m_thread.join();
    }
}

void WriteBehind::add(const File& file, uint64_t offset, uint64_t length) {
    file.start_write_back(offset, length);
    const std::lock_guard lock(m_mutex);
    m_written.push_back({file.path(), offset, length});
}

void WriteBehind::work() {

    std::unique_lock lock(m_mutex);
    while (!m_wake.wait_for(lock, std::chrono::milliseconds(200), [this] { return m_done; })) {
        const std::vector<Range> ranges = std::exchange(m_written, {});
        lock.unlock();
        syncfs(m_folder.descriptor());
        for (const Range& range : ranges) {
            const File file(open(range.file.c_str(), O_RDONLY | O_CLOEXEC), range.file);
            posix_fadvise(file.descriptor(), static_cast<off_t>(range.offset),
                          static_cast<off_t>(range.length), POSIX_FADV_DONTNEED);
        }
        lock.lock();
    }
}

} // namespace envpack
