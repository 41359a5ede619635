#pragma once

#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

namespace envpack {

/// All of a manifest that decides the solve, and nothing else: no mirror, order, spelling or comment. A
/// local project or wheel counts with its content.
LockInputs lock_inputs_of(const Manifest& manifest);

/// A lock's inputs, with today's spelling for each line in which release 0.1.0 wrote a requirement of the
/// manifest.
LockInputs respelt(LockInputs inputs, const Manifest& manifest);

/// Removes the pins that were chosen as of another day, or from other indexes.
void forget_outdated_pins(Lock& lock, const LockInputs& inputs);

/// Removes the pin of each file that the manifest now takes from another URL, where it may have other bytes.
void forget_moved_files(Lock& lock, const Manifest& manifest);

/// An archive is known by its hash if the manifest gives one, and else by its file's name.
bool still_fits(const Artifact& pin, const ArchiveSpec& archive);

/// Whether the lock has some version of each conda package that the manifest lists.
bool pins_all_conda_packages(const Lock& lock, const Manifest& manifest);

/// Whether the lock can be used as it is. `inputs` are the manifest's.
bool is_current(const Lock& lock, const LockInputs& inputs, const Manifest& manifest);

/// "pip: + tqdm" and the like, for each difference.
Strings input_changes(const LockInputs& before, const LockInputs& now);

} // namespace envpack
