#include "base/file.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/windows/file_time.hpp"
#include "base/windows/ledger.hpp"
#include "base/workers.hpp"
#include "base/write_behind.hpp"

#include <utility>

#include <sddl.h>

namespace envpack {
namespace {

using win32::handle_of;

constexpr DWORD read_and_write = GENERIC_READ | GENERIC_WRITE;
constexpr uint64_t largest_transfer = 64 * mib;

File open_for(std::string_view action, const std::string& path, DWORD access, DWORD disposition,
              DWORD flags = 0, SECURITY_ATTRIBUTES* security = nullptr) {
    File file;
    const auto open = [&] {
        file = win32::open_shared(path, access, disposition, flags, security);
        return file.descriptor() != -1;
    };
    if (!win32::patiently(open)) {
        win32::fail(action, path);
    }
    win32::ledger::note_open(file);
    return file;
}

/// For the owner, the system and administrators, and with nothing inherited from the folder.
SECURITY_ATTRIBUTES private_security() {
    static auto* const descriptor = [] {
        PSECURITY_DESCRIPTOR made = nullptr;
        if (ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;FA;;;OW)(A;;FA;;;SY)(A;;FA;;;BA)",
                                                                 SDDL_REVISION_1, &made, nullptr) == 0) {
            win32::fail("describe", "the permissions of a private file");
        }
        return made;
    }();
    return {.nLength = sizeof(SECURITY_ATTRIBUTES), .lpSecurityDescriptor = descriptor};
}

OVERLAPPED position(uint64_t offset) {
    OVERLAPPED at{};
    at.Offset = static_cast<DWORD>(offset);
    at.OffsetHigh = static_cast<DWORD>(offset >> 32U);
    return at;
}

DWORD piece_of(size_t size) {
    return static_cast<DWORD>(std::min<uint64_t>(size, largest_transfer));
}

/// From `offset` on, or else from where the last read has ended.
size_t read_from(const File& file, std::optional<uint64_t> offset, std::span<char> into) {
    size_t done = 0;
    while (done < into.size()) {
        OVERLAPPED at = position(offset.value_or(0) + done);
        DWORD count = 0;
        const bool has_failed = ReadFile(handle_of(file), into.data() + done, piece_of(into.size() - done),
                                         &count, offset ? &at : nullptr) == 0;
        if (has_failed && GetLastError() != ERROR_HANDLE_EOF && GetLastError() != ERROR_BROKEN_PIPE) {
            win32::fail("read", file.path());
        }
        if (count == 0) {
            break;
        }
        done += count;
    }
    return done;
}

void flush_by_name(const std::string& path) {
    if (fs::status(path).kind == fs::Kind::file) {
        open_for("flush", path, GENERIC_WRITE, OPEN_EXISTING).sync();
    }
}

} // namespace

File::~File() {
    if (m_descriptor != -1) {
        const DWORD error = GetLastError(); // a caller may be about to report it
        win32::ledger::note_closed(m_descriptor);
        CloseHandle(handle_of(m_descriptor));
        SetLastError(error);
    }
}

File File::open(const std::string& path) {
    return open_for("read", path, GENERIC_READ, OPEN_EXISTING);
}

File File::create(const std::string& path, Executable /*executable*/, Private is_private) {
    SECURITY_ATTRIBUTES security = private_security();
    File file = open_for("create", path, read_and_write, CREATE_NEW, FILE_FLAG_OPEN_REPARSE_POINT,
                         is_private == Private::yes ? &security : nullptr);
    win32::ledger::note_written(path);
    return file;
}

File File::edit(const std::string& path) {
    win32::ledger::note_written(path);
    return open_for("write", path, read_and_write, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT);
}

File File::scratch(const std::string& folder) {
    return open_for("create", path::join(folder, fs::unique_name()), read_and_write, CREATE_NEW,
                    FILE_FLAG_DELETE_ON_CLOSE);
}

File File::standard_input() {
    HANDLE copy = nullptr;
    DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_INPUT_HANDLE), GetCurrentProcess(), &copy, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
    return win32::own(copy, "standard input");
}

uint64_t File::size() const {
    return fs::status(*this).size;
}

bool File::is_regular() const {
    return GetFileType(handle_of(*this)) == FILE_TYPE_DISK && fs::status(*this).kind == fs::Kind::file;
}

size_t File::read_at(uint64_t offset, std::span<char> into) const {
    constexpr uint64_t past_any_file = uint64_t{1} << 62U;
    return offset > past_any_file ? 0 : read_from(*this, offset, into);
}

size_t File::read_next(std::span<char> into) const {
    return read_from(*this, std::nullopt, into);
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        OVERLAPPED at = position(offset);
        DWORD count = 0;
        if (WriteFile(handle_of(*this), bytes.data(), piece_of(bytes.size()), &count, &at) == 0) {
            win32::fail("write", m_path);
        }
        offset += count;
        bytes.remove_prefix(count);
    }
}

void File::append(std::string_view bytes) const {
    constexpr uint64_t the_end = UINT64_MAX;
    write_at(the_end, bytes);
}

void File::copy_permissions(const File& from) const {
    const std::wstring model = win32::wide_path(from.path());
    DWORD size = 0;
    GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    std::string descriptor(size, '\0');
    if (GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size) != 0) {
        SetFileSecurityW(win32::wide_path(m_path).c_str(), DACL_SECURITY_INFORMATION, descriptor.data());
    }
}

void File::truncate(uint64_t size) const {
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
    if (SetFileInformationByHandle(handle_of(*this), FileEndOfFileInfo, &end, sizeof end) == 0) {
        win32::fail("resize", m_path);
    }
}

void File::set_mtime(int64_t seconds) const {
    const FILETIME time = win32::file_time(seconds);
    if (SetFileTime(handle_of(*this), nullptr, nullptr, &time) == 0) {
        win32::fail("set the time of", m_path);
    }
}

// NTFS does not clone, and writes back by itself.
bool File::try_clone(const File& /*original*/) const {
    return false;
}

bool File::can_be_cloned_into(const std::string& /*folder*/) const {
    return false;
}

void File::start_write_back(uint64_t /*offset*/, uint64_t /*length*/) const {}

WriteBehind::WriteBehind() = default;
WriteBehind::~WriteBehind() = default;
void WriteBehind::add(const File& /*file*/, uint64_t /*offset*/, uint64_t /*length*/) {}

void File::sync_file_system() const {
    constexpr unsigned flushes_at_once = 16; // the disk serves them together
    const Strings paths = win32::ledger::take_written();
    Workers(flushes_at_once).for_each(paths.size(), [&](size_t i) { flush_by_name(paths[i]); });
}

void File::sync() const {
    if (FlushFileBuffers(handle_of(*this)) == 0 && GetLastError() != ERROR_INVALID_FUNCTION) {
        win32::fail("flush", m_path);
    }
}

void File::close() {
    win32::ledger::note_closed(m_descriptor);
    if (CloseHandle(handle_of(std::exchange(m_descriptor, -1))) == 0) {
        win32::fail("write", m_path);
    }
}

void include_in_flush(const std::string& path) {
    if (fs::is_writable(path)) { // only then can it be flushed
        win32::ledger::note_written(path);
    }
}

void sync_folder(const std::string& folder) {
    // Not every file system lets a folder be flushed.
    const File opened = win32::open_shared(folder.empty() ? "." : folder, GENERIC_WRITE, OPEN_EXISTING, 0);
    FlushFileBuffers(handle_of(opened));
}

} // namespace envpack
