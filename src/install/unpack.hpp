#pragma once

#include "bundle/plan.hpp"

namespace envpack {

struct Destination {
    std::string root;   ///< an empty folder
    std::string prefix; ///< the path that the files are patched for
    Sync sync = Sync::yes;
    bool with_installer = true; ///< also writes the prefix's own copy of the installer
};

/// Writes the plan's files in one pass over the bundle that checks every byte. Links come last, so nothing is
/// written through one.
void unpack(const Bundle& bundle, const Plan& plan, const Destination& destination, Workers& workers);

} // namespace envpack
