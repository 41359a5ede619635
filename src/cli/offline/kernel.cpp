#include "activate/kernel_spec.hpp"
#include "base/json.hpp"
#include "cli/offline/checking.hpp"
#include "prefix/state.hpp"

namespace envpack::cli {
namespace {

Exit run_kernel(Invocation& invocation) {
    const PrefixState state = open_install(prefix_of(invocation));
    const std::string name = invocation.has("--name") ? invocation.value("--name") : state.name;
    const std::string file =
        write_kernel_spec(state.activation(), state.environment().python, name, invocation.value("--to"));
    invocation.document = {{"name", name}, {"file", file}};
    invocation.text = fmt::format("Wrote {}\nJupyter lists it as \"Python ({})\"\n", file, name);
    return Exit::ok;
}

} // namespace

Command kernel_command() {
    return {"kernel",
            "Offer an installed environment as a Jupyter kernel",
            "--prefix /opt/env",
            {prefix_option("The environment, which must have ipykernel"),
             {"--name", Takes::one, "NAME", "The kernel's name (default: the environment's)"},
             {"--to", Takes::one, "DIR", "Jupyter's folder of kernels (default: your own)"}},
            run_kernel};
}

} // namespace envpack::cli
