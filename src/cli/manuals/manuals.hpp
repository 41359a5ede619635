#pragma once

#include "cli/command.hpp"

/// Man pages and completions, written at build time from the commands' own descriptions.
namespace envpack::cli {

struct Program {
    std::string name;
    std::vector<Command> commands; ///< each with the common options among its own
};

std::string program_page(const Program& program);
std::string command_page(const Command& command);

std::string bash_completion(const Program& program);
std::string zsh_completion(const Program& program);
std::string fish_completion(const Program& program);

} // namespace envpack::cli
