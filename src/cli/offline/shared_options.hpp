#pragma once

#include "audit/finding.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"

/// Options that unrelated commands take, each with the function that reads it.
namespace envpack::cli {

Option prefix_option(std::string help);
/// The absolute path that --prefix gives.
std::string prefix_of(const Invocation& invocation);

Option allow_option();
AllowedRules allowed_refusals(const Invocation& invocation);

Option trust_option();
Strings trusted_keys(const Invocation& invocation);

Option no_sync_option(std::string help);
Sync sync_of(const Invocation& invocation);

} // namespace envpack::cli
