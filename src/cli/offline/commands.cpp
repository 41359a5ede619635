#include "cli/offline/commands.hpp"

#include "platform/platform.hpp"

namespace envpack::cli {
namespace {

Exit refuse_on_windows(Invocation& /*invocation*/) {
    throw Error(Exit::usage, "cannot run this command: it is not ported to Windows",
                "kernel, modulefile and link-home work only on Linux");
}

/// On Windows it requires no option, so that it is the command that is refused.
Command on_linux_only(Command command) {
    if (native_platform().is_windows()) {
        command.summary += " (Linux only)";
        command.run = refuse_on_windows;
        for (Option& option : command.options) {
            option.takes = option.takes == Takes::required ? Takes::one : option.takes;
        }
    }
    return command;
}

} // namespace

std::vector<Command> offline_commands() {
    return {install_command(),
            update_command(),
            check_command(),
            verify_command(),
            relocate_command(),
            run_command(),
            inspect_command(),
            probe_command(),
            on_linux_only(kernel_command()),
            on_linux_only(modulefile_command()),
            on_linux_only(link_home_command())};
}

} // namespace envpack::cli
