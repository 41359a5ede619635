#pragma once

#include "install/install.hpp"

namespace envpack {

/// The state of the install at the prefix, once a killed update has been undone. A dry run undoes nothing.
/// Nothing if there is no install.
std::optional<PrefixState> recovered_state(const InstallOptions& options);

/// Moves an install to `bundle`, full or delta, touching only the files that differ. What it replaces is kept
/// for `roll_back`. With `force`, the installed bundle itself restores what was changed or lost.
InstallResult update(const Bundle& bundle, const InstallOptions& options, Workers& workers);

/// Undoes the last update.
InstallResult roll_back(const InstallOptions& options, Workers& workers);

} // namespace envpack
