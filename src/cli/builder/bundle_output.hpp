#pragma once

#include "cli/command.hpp"
#include "compose/output.hpp"

/// The options and the last step of the commands that write a bundle: `build` and `pack`.
namespace envpack::cli {

/// The command's `own` options, and then the shared ones.
Options with_output_options(const Options& own);

/// Refuses at once what would fail at the end. `name` is the environment's.
OutputOptions output_options(const Invocation& invocation, const std::string& name, const Platform& platform);

/// Audits the draft, writes it, rehearses it and says so.
void audit_and_write(Invocation& invocation, Draft draft, const OutputOptions& output,
                     const LayerStore& store);

} // namespace envpack::cli
