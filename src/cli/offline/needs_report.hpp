#pragma once

#include "audit/needs.hpp"
#include "cli/command.hpp"

namespace envpack::cli {

/// Adds what a target must have to the invocation's text and document.
void report_needs(Invocation& invocation, const Index& index, const RuntimeNeeds& needs);

} // namespace envpack::cli
