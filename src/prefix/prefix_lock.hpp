#pragma once

#include "base/file_lock.hpp"
#include "platform/layout.hpp"

namespace envpack {

/// Takes the lock that a process must hold to change `prefix`. Its file is `lock_file` in `folder`. This is
/// like `FileLock::acquire`, but works on a file system with no locks too: there, each process adds a claim
/// with its identity to the file, and the first that is still alive has the lock.
std::optional<FileLock> lock_prefix(const std::string& folder, const std::string& prefix);

/// Empties a lock file that stays behind. A name left in it would stop installs from other hosts.
void withdraw_claims(const FileLock& lock);

} // namespace envpack
