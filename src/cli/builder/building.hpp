#pragma once

#include "cli/command.hpp"
#include "resolve/locking.hpp"

namespace envpack::cli {

/// What the commands that read a manifest have in common.

/// The manifest and the options that go with one, around the command's `own`.
std::vector<Option> manifest_options(std::vector<Option> own);
Option locked_option();

/// Reads the manifest, and runs `work` with its lock.
void with_lock(Invocation& invocation, const std::function<void(const Manifest&)>& before,
               const std::function<void(BuildContext&, const LockResult&)>& work);

} // namespace envpack::cli
