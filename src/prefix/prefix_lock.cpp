#include "prefix/prefix_lock.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

namespace envpack {

std::optional<FileLock> lock_prefix(const std::string& folder, const std::string& prefix) {
    auto lock = FileLock::acquire(path::join(folder, lock_file), prefix);
    if (!lock || lock->is_enforced()) {
        return lock;
    }
    const std::string own = process_identity();
    lock->file().append(own + "\n");
    while (lock->has_its_name()) {
        Strings claims = words(lock->file().slice(0, mib), "\n");
        std::erase_if(claims, [](const auto& claim) { return liveness_of(claim) == Liveness::dead; });
        if (!has(claims, own)) { // the last holder has wiped the file
            break;
        }
        if (claims[0] == own) {
            return lock;
        }
        if (liveness_of(claims[0]) == Liveness::on_another_host) {
            throw Error(
                Exit::failure,
                fmt::format(
                    "cannot lock {}: its file system has no locks, and process {} may be at work there",
                    prefix, claims[0]),
                fmt::format("if that has ended, remove {}", lock->file().path()));
        }
        interruptible_sleep(std::chrono::milliseconds(50));
    }
    return std::nullopt;
}

void withdraw_claims(const FileLock& lock) {
    if (!lock.is_enforced()) {
        lock.file().truncate(0);
    }
}

} // namespace envpack
