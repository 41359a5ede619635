#include "prefix/prefix_lock.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

namespace envpack {
namespace {

constexpr std::chrono::milliseconds claim_poll_interval{50};
constexpr size_t max_claims_size = mib;

/// The processes that have asked for the lock and are not known to be dead, in the order in which they asked.
Strings live_claims(const File& file) {
    Strings claims = words(file.slice(0, max_claims_size), "\n");
    std::erase_if(claims, [](const auto& claim) { return liveness_of(claim) == Liveness::dead; });
    return claims;
}

} // namespace

std::optional<FileLock> lock_prefix(const std::string& folder, const std::string& prefix) {
    auto lock = FileLock::acquire(path::join(folder, lock_file), prefix);
    if (!lock || lock->is_enforced()) {
        return lock;
    }
    const std::string own_claim = process_identity();
    lock->file().append(own_claim + "\n");
    while (lock->has_its_name()) {
        const Strings claims = live_claims(lock->file());
        if (!has(claims, own_claim)) { // the last holder has emptied the file
            break;
        }
        const std::string& holder = claims.front();
        if (holder == own_claim) {
            return lock;
        }
        if (liveness_of(holder) == Liveness::on_another_host) {
            throw Error(
                Exit::failure,
                fmt::format(
                    "cannot lock {}: its file system has no locks, and process {} may be at work there",
                    prefix, holder),
                fmt::format("if that has ended, remove {}", lock->file().path()));
        }
        interruptible_sleep(claim_poll_interval);
    }
    return std::nullopt;
}

void withdraw_claims(const FileLock& lock) {
    if (!lock.is_enforced()) {
        lock.file().truncate(0);
    }
}

} // namespace envpack
