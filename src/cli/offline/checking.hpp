#pragma once

#include "audit/finding.hpp"
#include "cli/command.hpp"
#include "selfcheck/self_check.hpp"

/// What the commands that check or refuse an environment have in common.
namespace envpack::cli {

Option prefix_option(std::string help);
/// The absolute path that --prefix gives.
std::string prefix_of(const Invocation& invocation);

Option allow_option();
AllowedRules allowed_refusals(const Invocation& invocation);

Option require_gpu_option();
Option timeout_option();
CheckOptions check_options(const Invocation& invocation);

/// Adds the results to the invocation's text and document.
Exit report_checks(Invocation& invocation, const CheckResults& results);

} // namespace envpack::cli
