#pragma once

#include "bundle/plan.hpp"
#include "check/finding.hpp"

namespace envpack {

/// `given` as an absolute path. Refuses what search paths and scripts cannot hold.
std::string checked_prefix(const std::string& given);

/// What stands in the way of installing `plan` at `prefix` on this host.
Findings preflight(const Index& index, const Plan& plan, const std::string& prefix);

} // namespace envpack
