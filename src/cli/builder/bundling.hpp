#pragma once

#include "cli/command.hpp"
#include "compose/output.hpp"

namespace envpack::cli {

/// What `build` and `pack` have in common.

/// The command's `own` options, and then the shared ones.
std::vector<Option> bundling_options(std::vector<Option> own);

/// Refuses at once what would fail at the end.
OutputOptions output_options(const Invocation& invocation, const std::string& name);

/// Audits the draft, writes it and says so.
void deliver(Invocation& invocation, Draft draft, const OutputOptions& output, const LayerStore& store);

} // namespace envpack::cli
