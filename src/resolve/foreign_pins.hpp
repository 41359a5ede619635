#pragma once

#include "resolve/build_context.hpp"
#include "resolve/wheel_tags.hpp"

/// Turns what another tool has locked into pins, with the same versions and hashes.
namespace envpack {

/// A file is downloaded only if the lock lacks its SHA-256 or its dependencies.
std::vector<CondaPin> foreign_conda_pins(const ForeignLock& lock, BuildContext& context);

/// For each package that the lock has for this Python, the best of its files. Sorted by name.
std::vector<PipPin> foreign_pip_pins(const ForeignLock& lock, const WheelTarget& target,
                                     BuildContext& context);

/// For a lock that leaves the version of Python open: as a conda spec's version, those for which it has the
/// most wheels.
std::string pythons_for(const ForeignLock& lock, const Target& target);

} // namespace envpack
