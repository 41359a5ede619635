#include "activate/kernel_spec.hpp"
#include "base/json.hpp"
#include "cli/offline/shared_options.hpp"
#include "prefix/state.hpp"

namespace envpack::cli {
namespace {

Exit run_kernel(Invocation& invocation) {
    const PrefixState state = open_install(prefix_of(invocation));
    const std::string name = invocation.value_or("--name", state.name);
    const std::string file =
        write_kernel_spec(state.activation(), state.environment().python, name, invocation.value("--to"));

    invocation.document = {{"name", name}, {"file", file}};
    invocation.text = fmt::format("Wrote {}\nJupyter lists it as \"Python ({})\"\n", file, name);
    return Exit::ok;
}

} // namespace

Command kernel_command() {
    const Options options{
        prefix_option("The environment, which must have ipykernel"),
        value_option("--name", text_value("NAME"), "The kernel's name (default: the environment's)"),
        value_option("--to", folder_value(), "Jupyter's folder of kernels (default: your own)"),
    };
    return {
        .name = "kernel",
        .summary = "Offer an installed environment as a Jupyter kernel",
        .example = "--prefix /opt/env",
        .options = options,
        .run = run_kernel,
    };
}

} // namespace envpack::cli
