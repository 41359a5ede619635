#pragma once

#include "cli/command.hpp"
#include "install/install.hpp"

namespace envpack::cli {

/// What `install` and `update` have in common.

Option trust_option();
Strings trusted_keys(const Invocation& invocation);

/// The command's `own` options, and then the shared ones.
std::vector<Option> installing_options(std::vector<Option> own);
InstallOptions install_options(const Invocation& invocation);

/// Says what happened, as in "demo `outcome` /opt/env", and runs the self-check if it is due.
Exit report_installed(Invocation& invocation, const InstallOptions& options, const InstallResult& installed,
                      std::string_view outcome);

/// Updates the prefix from the invocation's bundle, and reports that. `installed` is its `recovered_state`.
Exit update_and_report(Invocation& invocation, InstallOptions options,
                       const std::optional<PrefixState>& installed);

} // namespace envpack::cli
