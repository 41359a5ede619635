#include "base/file.hpp"
#include "base/path.hpp"
#include "cli/arguments.hpp"
#include "cli/builder/commands.hpp"
#include "cli/manuals/manuals.hpp"
#include "cli/offline/commands.hpp"

#include <cstdio>

/// Fills a `share` folder.
int main(int count, char** arguments) {
    using namespace envpack;
    using namespace envpack::cli;
    if (count != 2) {
        std::fputs("usage: write-manuals FOLDER\n", stderr);
        return 2;
    }
    const auto write = [&](const std::string& name, const std::string& text) {
        replace_file(path::join(arguments[1], name), text);
    };
    for (Program program :
         {Program{"envpack", all_commands()}, Program{"envpack-offline", offline_commands()}}) {
        for (cli::Command& command : program.commands) {
            for (Option& option : common_options()) {
                command.options.push_back(std::move(option));
            }
            write(fmt::format("man/man1/envpack-{}.1", command.name), command_page(command));
        }
        write(fmt::format("man/man1/{}.1", program.name), program_page(program));
        write("bash-completion/completions/" + program.name, bash_completion(program));
        write("zsh/site-functions/_" + program.name, zsh_completion(program));
        write(fmt::format("fish/vendor_completions.d/{}.fish", program.name), fish_completion(program));
    }
}
