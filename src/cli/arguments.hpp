#pragma once

#include "cli/command.hpp"

/// The only use of CLI11. It is slow to compile, so whatever can do without it is in command_line.hpp.
namespace envpack::cli {

constexpr std::string_view program_summary = "Carries a GPU Python environment to servers with no internet";
constexpr std::string_view program_example =
    "envpack-offline probe > server.json                    # on the server\n"
    "envpack init train.yaml --target-host server.json      # where there is internet\n"
    "envpack build train.yaml\n"
    "envpack-offline install train.tar.zst --prefix ~/env   # on the server";

struct Arguments {
    const Command* command = nullptr; ///< null if only `help` is to be printed
    std::string help;                 ///< the answer to --help or --version
    GivenOptions given;
};

/// Matches `words` with the commands and their options. A mismatch is a usage error.
Arguments parse_arguments(const std::string& program, const std::vector<Command>& commands,
                          const Strings& words);

} // namespace envpack::cli
