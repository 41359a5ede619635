#pragma once

#include "cli/command.hpp"
#include "cli/console.hpp"

namespace envpack::cli {

struct Arguments {
    const Command* command = nullptr; ///< none if only `help` is to be printed
    std::string help = {};
    std::map<std::string, Strings, std::less<>> given = {};
    Verbosity verbosity = Verbosity::normal;
    unsigned jobs = 1;
};

/// Known before parsing, so that a usage error can be JSON too.
bool asks_for_json(const Strings& words);

Arguments parse_arguments(const std::string& program, const std::vector<Command>& commands,
                          const Strings& words);

} // namespace envpack::cli
