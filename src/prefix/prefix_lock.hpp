#pragma once

#include "base/file_lock.hpp"
#include "platform/layout.hpp"

namespace envpack {

/// The lock that whatever changes a prefix holds, at `lock_file` in `folder`. As `FileLock::acquire`, but it
/// holds on a file system with no locks too: there, each process signs the file, and the first that still
/// lives has it.
std::optional<FileLock> lock_prefix(const std::string& folder, const std::string& prefix);

/// Empties a lock file that stays behind. A name left in it would stop installs from other hosts.
void withdraw_claims(const FileLock& lock);

} // namespace envpack
