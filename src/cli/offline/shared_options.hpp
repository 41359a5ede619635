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

/// Refuses the option on Windows, if it is given.
void require_linux_for(const Invocation& invocation, std::string_view option);

Option trust_option();
Strings trusted_keys(const Invocation& invocation);

Option no_sync_option(std::string help);
Sync sync_of(const Invocation& invocation);

} // namespace envpack::cli
