#include "base/write_behind.hpp"

#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace envpack {
namespace {

/// This is only advice, so a file that is gone is no error.
void drop_from_page_cache(const std::string& path, uint64_t offset, uint64_t length) {
    const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
    posix_fadvise(file.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(length),
                  POSIX_FADV_DONTNEED);
}

} // namespace

// The folder is opened anew: Linux reports a write error once to each descriptor, and the final sync must see
// it.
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
    m_written.push_back({.file = file.path(), .offset = offset, .length = length});
}

void WriteBehind::work() {
    constexpr std::chrono::milliseconds interval(200);
    std::unique_lock lock(m_mutex);
    while (!m_wake.wait_for(lock, interval, [this] { return m_done; })) {
        const std::vector<Range> ranges = std::exchange(m_written, {});
        lock.unlock();
        syncfs(m_folder.descriptor());
        for (const Range& range : ranges) {
            drop_from_page_cache(range.file, range.offset, range.length);
        }
        lock.lock();
    }
}

} // namespace envpack
