#include "base/file.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"

#include <array>
#include <utility>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace envpack {
namespace {

File open_with(const std::string& path, int flags, mode_t mode, std::string_view action) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
    if (descriptor < 0) {
        throw system_error(action, path);
    }
    return {descriptor, path};
}

struct stat status_of(const File& file) {
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0) {
        throw system_error("examine", file.path());
    }
    return status;
}

/// Repeats `call(done)`, a read or a write, until `length` bytes have moved or it returns 0.
template <typename Call>
size_t transfer(const File& file, std::string_view action, size_t length, Call call) {
    size_t done = 0;
    while (done < length) {
        const ssize_t count = call(done);
        if (count > 0) {
            done += static_cast<size_t>(count);
        } else if (count == 0) {
            break;
        } else if (errno == EINTR) {
            throw_if_interrupted();
        } else {
            throw system_error(action, file.path());
        }
    }
    return done;
}

/// Some file systems cannot flush a folder, or anything; that is no reason to fail.
bool flush_failed(int result) {
    return result != 0 && errno != EINVAL && errno != ENOTSUP;
}

} // namespace

File::~File() {
    if (m_descriptor >= 0) {
        ::close(m_descriptor);
    }
}

File File::open(const std::string& path) {
    return open_with(path, O_RDONLY, 0, "read");
}

File File::create(const std::string& path, Executable executable, Private is_private) {
    mode_t mode = executable == Executable::yes ? 0777 : 0666;
    if (is_private == Private::yes) {
        mode &= S_IRWXU;
    }
    File file = open_with(path, O_RDWR | O_CREAT | O_EXCL, mode, "create");
    fs::NewFilesLike::apply_to(path);
    return file;
}

File File::edit(const std::string& path) {
    return open_with(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0666, "write");
}

File File::scratch(const std::string& folder) {
    File file = create(path::join(folder, fs::unique_name()));
    fs::remove_tree(file.path());
    return file;
}

File File::standard_input() {
    return {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"};
}

uint64_t File::size() const {
    return static_cast<uint64_t>(status_of(*this).st_size);
}

bool File::is_regular() const {
    return S_ISREG(status_of(*this).st_mode);
}

size_t File::read_at(uint64_t offset, std::span<char> into) const {
    constexpr uint64_t past_any_file = uint64_t{1} << 62U;
    if (offset > past_any_file) {
        return 0; // pread would fail instead
    }
    return transfer(*this, "read", into.size(), [&](size_t done) {
        return pread(m_descriptor, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    });
}

size_t File::read_next(std::span<char> into) const {
    return transfer(*this, "read", into.size(),
                    [&](size_t done) { return read(m_descriptor, into.data() + done, into.size() - done); });
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
    const size_t written = transfer(*this, "write", bytes.size(), [&](size_t done) {
        return pwrite(m_descriptor, bytes.data() + done, bytes.size() - done,
                      static_cast<off_t>(offset + done));
    });
    if (written != bytes.size()) {
        throw system_error("write", m_path, ENOSPC);
    }
}

void File::append(std::string_view bytes) const {
    const File appending = open_with(m_path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0666, "write");
    appending.write_at(0, bytes); // Linux ignores the offset
}

void File::copy_permissions(const File& from) const {
    fs::set_permissions(m_path, fs::status(from).permissions);
}

void File::truncate(uint64_t size) const {
    if (ftruncate(m_descriptor, static_cast<off_t>(size)) != 0) {
        throw system_error("resize", m_path);
    }
}

void File::set_mtime(int64_t seconds) const {
    const timespec accessed{.tv_sec = 0, .tv_nsec = UTIME_OMIT};
    const timespec modified{.tv_sec = seconds, .tv_nsec = 0};
    const std::array<timespec, 2> times{accessed, modified};
    if (futimens(m_descriptor, times.data()) != 0) {
        throw system_error("set the time of", m_path);
    }
}

bool File::try_clone(const File& original) const {
    constexpr auto clone_request = _IOW(0x94, 9, int); // FICLONE, which the headers of old kernels lack
    return ioctl(m_descriptor, clone_request, original.m_descriptor) == 0;
}

bool File::can_be_cloned_into(const std::string& folder) const {
    const File trial(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), folder);
    return trial.descriptor() >= 0 && trial.try_clone(*this);
}

void File::start_write_back(uint64_t offset, uint64_t length) const {
    sync_file_range(m_descriptor, static_cast<off_t>(offset), static_cast<off_t>(length),
                    SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
    if (flush_failed(fsync(m_descriptor))) {
        throw system_error("flush", m_path);
    }
}

void File::close() {
    const int descriptor = std::exchange(m_descriptor, -1);
    if (::close(descriptor) != 0 && errno != EINTR) {
        throw system_error("write", m_path);
    }
}

void include_in_flush(const std::string& /*path*/) {}

void sync_folder(const std::string& folder) {
    const std::string name = folder.empty() ? "." : folder;
    if (access(name.c_str(), R_OK) == 0) { // a folder may allow writing, yet not opening
        File::open(name).sync();
    }
}

} // namespace envpack
