#pragma once

#include "base/file.hpp"
#include "bundle/plan.hpp"

namespace envpack {

/// Writes the plan's files into the empty folder `root`, patched for `prefix`, in one pass over the
/// bundle that checks every byte. Links come last, so nothing is written through one.
void unpack(const Bundle& bundle, const Plan& plan, const std::string& root, const std::string& prefix,
            Sync sync, Workers& workers);

} // namespace envpack
