#include "install/install.hpp"

#include "base/json.hpp"
#include "cli/checking.hpp"
#include "patchers/quote.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    const CheckOptions checking = check_options(invocation);
    if (checking.require_gpu && invocation.has("--no-check")) {
        throw Error(Exit::usage, "--require-gpu needs the self-check, which --no-check turns off",
                    "leave one of them out");
    }
    const InstallOptions options{prefix_of(invocation), !invocation.has("--no-scripts"),
                                 invocation.has("--no-sync") ? Sync::no : Sync::yes,
                                 allowed_refusals(invocation)};
    const auto [state, was_there] =
        install(Bundle::open(invocation.value("bundle")), options, invocation.workers);

    invocation.document = {{"name", state.name},
                           {"id", state.bundle_id},
                           {"prefix", state.prefix},
                           {"already_installed", was_there}};
    invocation.text = fmt::format("{} {} at {}\n", state.name,
                                  was_there ? "was already installed" : "is installed", state.prefix);
    const Exit code = report_checks(
        invocation, invocation.has("--no-check") ? CheckResults() : self_check(state.subject(), checking));
    const std::string script = state.prefix + "/bin/activate";
    invocation.text += fmt::format("Activate it with: . {}\n",
                                   percent_encode(script, "/._-") == script ? script : quote_sh(script));
    return code;
}

} // namespace

Command install_command() {
    return {
        "install",
        "Unpack a bundle, relocate it and check that it works",
        "env.tar.zst --prefix /opt/env",
        {{"bundle", Takes::required, "FILE", "The bundle, or - for standard input"},
         prefix_option("A new or empty folder"),
         require_gpu_option(),
         {"--no-check", Takes::nothing, "", "Skip the self-check"},
         {"--no-scripts", Takes::nothing, "", "Do not run conda packages' post-link scripts"},
         {"--no-sync", Takes::nothing, "", "Do not wait for the disk: faster, but unsafe if the power fails"},
         allow_option(),
         timeout_option()},
        run};
}

} // namespace envpack::cli
