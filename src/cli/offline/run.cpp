#include "activate/activated.hpp"
#include "base/path.hpp"
#include "cli/offline/checking.hpp"
#include "prefix/state.hpp"

namespace envpack::cli {
namespace {

Exit run_in_environment(Invocation& invocation) {
    if (invocation.values("command").empty()) {
        throw Error(Exit::usage, "run needs a command",
                    "put it after --, as in: run --prefix DIR -- python train.py");
    }
    Activation activation = open_environment(prefix_of(invocation)).activation;
    if (invocation.has("--full-library-path")) {
        std::string& folders = activation.prepend.at("LD_LIBRARY_PATH");
        folders = fmt::format("{}:{}", path::join(activation.prefix, "lib"), folders);
    }
    replace_process(activated(activation, invocation.values("command")));
}

} // namespace

Command run_command() {
    return {"run",
            "Run a command with an environment active",
            "--prefix /opt/env -- python train.py",
            {prefix_option("The environment"),
             {"--full-library-path", Takes::nothing, "",
              "Put all of lib/ on LD_LIBRARY_PATH, for programs that were built elsewhere"},
             {"command", Takes::any, "CMD", "The command and its arguments, after --"}},
            run_in_environment};
}

} // namespace envpack::cli
