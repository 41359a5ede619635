#pragma once

#include "cli/command.hpp"
#include "cli/console.hpp"

namespace envpack::cli {

constexpr std::string_view program_summary = "Carries a GPU Python environment to servers with no internet";
constexpr std::string_view program_example =
    "envpack-offline probe > server.json                    # on the server\n"
    "envpack init train.yaml --target-host server.json      # where there is internet\n"
    "envpack build train.yaml\n"
    "envpack-offline install train.tar.zst --prefix ~/env   # on the server";

/// Those that every command takes.
std::vector<Option> common_options();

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
