#include "base/file.hpp"
#include "base/path.hpp"
#include "cli/builder/commands.hpp"
#include "cli/manuals/manuals.hpp"
#include "cli/offline/commands.hpp"

#include <cstdio>

namespace envpack::cli {
namespace {

void write_manuals(const std::string& folder, Program program) {
    const auto write = [&](const std::string& name, const std::string& text) {
        replace_file(path::join(folder, name), text);
    };
    for (Command& command : program.commands) {
        command.options = concatenated(command.options, common_options());
        write(fmt::format("man/man1/envpack-{}.1", command.name), command_page(command));
    }
    write(fmt::format("man/man1/{}.1", program.name), program_page(program));
    write("bash-completion/completions/" + program.name, bash_completion(program));
    write("zsh/site-functions/_" + program.name, zsh_completion(program));
    write(fmt::format("fish/vendor_completions.d/{}.fish", program.name), fish_completion(program));
}

} // namespace
} // namespace envpack::cli

/// Fills a `share` folder.
int main(int count, char** arguments) {
    using namespace envpack::cli;
    if (count != 2) {
        std::fputs("usage: write-manuals FOLDER\n", stderr);
        return static_cast<int>(envpack::Exit::usage);
    }
    write_manuals(arguments[1], {.name = "envpack", .commands = all_commands()});
    write_manuals(arguments[1], {.name = "envpack-offline", .commands = offline_commands()});
}
