#pragma once

#include "cli/command.hpp"

namespace envpack::cli {

/// Runs the command that `words` name, prints its result or its error, and returns the exit code.
int main(const std::string& program, const std::vector<Command>& commands, const Strings& words);

} // namespace envpack::cli
