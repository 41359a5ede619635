#include "activate/activated.hpp"
#include "base/path.hpp"
#include "cli/offline/shared_options.hpp"
#include "platform/platform.hpp"
#include "prefix/state.hpp"

namespace envpack::cli {
namespace {

void put_all_libraries_first(Activation& activation) {
    std::string& folders = activation.prepend.at("LD_LIBRARY_PATH");
    folders.insert(0, path::join(activation.prefix, native_layout().libraries) + ":");
}

Exit run_in_environment(Invocation& invocation) {
    const Strings command = invocation.values("command");
    if (command.empty()) {
        throw Error(Exit::usage, "run needs a command",
                    "put it after --, as in: run --prefix DIR -- python train.py");
    }
    require_linux_for(invocation, "--full-library-path");
    Activation activation = open_environment(prefix_of(invocation)).activation;
    if (invocation.has("--full-library-path")) {
        put_all_libraries_first(activation);
    }
    replace_process(activated(activation, command));
}

} // namespace

Command run_command() {
    const Options options{
        prefix_option("The environment"),
        flag("--full-library-path",
             fmt::format("Put all of {}/ on LD_LIBRARY_PATH, for programs that were built elsewhere",
                         native_layout().libraries)),
        variadic_positional("command", file_value("CMD"), "The command and its arguments, after --"),
    };
    return {
        .name = "run",
        .summary = "Run a command with an environment active",
        .example = "--prefix /opt/env -- python train.py",
        .options = options,
        .run = run_in_environment,
    };
}

} // namespace envpack::cli
