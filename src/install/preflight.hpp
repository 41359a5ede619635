#pragma once

#include "audit/finding.hpp"
#include "bundle/plan.hpp"
#include "install/options.hpp"

namespace envpack {

/// `given` as an absolute path. Refuses what search paths and scripts cannot hold.
std::string checked_prefix(const std::string& given);

/// Whether the plan's files can be patched for `prefix`.
Findings check_prefix(const Plan& plan, const std::string& prefix);

/// What `check_prefix` finds and, unless the files are for another machine, what this host lacks.
Findings preflight(const Index& index, const Plan& plan, const InstallOptions& options);

/// Names the files that go on mentioning one of `prefixes`.
void warn_of_mentions(const Strings& paths, const Strings& prefixes);

/// Refuses a bundle for another kind of server.
void require_own_platform(const Bundle& bundle);

} // namespace envpack
