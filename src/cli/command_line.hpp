#pragma once

#include "cli/arguments.hpp"
#include "cli/console.hpp"

/// What envpack makes of its command line, before and after the parser.
namespace envpack::cli {

/// Known before parsing, so that a usage error can be JSON too.
bool asks_for_json(const Strings& words);

/// Like `parse_arguments`, but it also understands `help COMMAND` and `run -- PROGRAM`, and suggests a
/// command for a misspelt one.
Arguments read_command_line(const std::string& program, const std::vector<Command>& commands,
                            const Strings& words);

Verbosity verbosity_of(const Arguments& arguments);
unsigned jobs_of(const Arguments& arguments);

} // namespace envpack::cli
