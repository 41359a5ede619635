#pragma once

#include "audit/needs.hpp"
#include "cli/command.hpp"

namespace envpack::cli {

/// Adds what a target must have to the invocation's text and document.
void report_requirements(Invocation& invocation, const Index& index, const Requirements& requirements);

} // namespace envpack::cli
