#include "base/file_lock.hpp"

#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/report.hpp"
#include "base/try_lock.hpp"
#include "base/windows/ledger.hpp"
#include "base/windows/win32.hpp"

namespace envpack {
namespace {

using Locked = LockAttempt::Result;

/// Windows' locks keep readers out, so this one is on a byte far beyond the file's end.
Locked lock_at_once(const File& file, Share share) {
    OVERLAPPED far_away{};
    far_away.OffsetHigh = 1;
    const DWORD kind = share == Share::yes ? 0 : LOCKFILE_EXCLUSIVE_LOCK;
    if (LockFileEx(win32::handle_of(file), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &far_away) != 0) {
        return Locked::taken;
    }
    return GetLastError() == ERROR_LOCK_VIOLATION ? Locked::refused : Locked::unsupported;
}

/// The file is closed between two tries, since its holder could otherwise not remove it. If it does not open,
/// the result is `refused`, and the last error is set.
LockAttempt wait_for_lock(const std::string& path, std::string_view what, Share share, DWORD disposition) {
    constexpr std::chrono::milliseconds pause(50);
    constexpr int silent_tries = 10;
    const DWORD access = disposition == OPEN_ALWAYS ? GENERIC_READ | GENERIC_WRITE : GENERIC_READ;
    for (int tries = 0;; ++tries) {
        LockAttempt attempt;
        const auto open = [&] {
            attempt.file = win32::open_shared(path, access, disposition, FILE_FLAG_OPEN_REPARSE_POINT);
            return attempt.file.descriptor() != -1;
        };
        if (!win32::patiently(open)) {
            return attempt;
        }
        attempt.result = lock_at_once(attempt.file, share);
        if (attempt.result != Locked::refused) {
            win32::ledger::note_open(attempt.file);
            return attempt;
        }
        attempt.file.close();
        if (tries == silent_tries) {
            report::step(fmt::format("Waiting for another envpack that works on {}", what));
        }
        interruptible_sleep(pause);
    }
}

} // namespace

std::optional<FileLock> FileLock::acquire(const std::string& path, std::string_view what, Share share) {
    throw_if_interrupted();
    LockAttempt attempt = wait_for_lock(path, what, share, OPEN_ALWAYS);
    if (attempt.result == Locked::refused) {
        if (win32::means_absent(GetLastError())) {
            return std::nullopt;
        }
        win32::fail("create the lock", path);
    }
    FileLock lock(std::move(attempt.file));
    lock.m_enforced = attempt.result == Locked::taken;
    if (!lock.has_its_name()) {
        return std::nullopt;
    }
    return lock;
}

std::optional<FileLock> FileLock::share_existing(const std::string& path, std::string_view what) {
    while (true) {
        LockAttempt attempt = wait_for_lock(path, what, Share::yes, OPEN_EXISTING);
        if (attempt.result == Locked::refused) {
            return std::nullopt;
        }
        FileLock lock(std::move(attempt.file));
        lock.m_enforced = attempt.result == Locked::taken;
        if (lock.has_its_name()) {
            return lock;
        }
    }
}

bool FileLock::has_its_name() const {
    const std::optional<fs::Status> named = fs::status_if_allowed(m_file.path());
    return named && named->kind == fs::Kind::file && named->identity == fs::status(m_file).identity;
}

LockAttempt try_lock(const std::string& path) {
    LockAttempt attempt{.file = win32::open_shared(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0)};
    if (attempt.file.descriptor() != -1) {
        attempt.result = lock_at_once(attempt.file, Share::no);
    }
    return attempt;
}

} // namespace envpack
