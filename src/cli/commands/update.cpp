#include "install/update.hpp"

#include "base/json.hpp"
#include "cli/shared/checking.hpp"
#include "cli/shared/installing.hpp"
#include "patchers/quote.hpp"
#include "prefix/swap.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    InstallOptions options = install_options(invocation);
    if (invocation.has("--rollback") == invocation.has("bundle")) {
        throw Error(Exit::usage, "update takes either a bundle or --rollback", "see `envpack update --help`");
    }
    if (invocation.has("--rollback")) {
        return report_installed(invocation, options, roll_back(options, invocation.workers),
                                options.dry_run ? "can be restored at" : "is restored at");
    }
    if (!options.dry_run) {
        Swap::recover(options.root());
    }
    if (const auto state = read_state(options.root()); state && options.trusted.empty()) {
        options.trusted = state->trusted;
    }
    const InstallResult updated =
        update(Bundle::open(invocation.value("bundle"), options.trusted), options, invocation.workers);
    const Exit code = report_installed(invocation, options, updated,
                                       updated.was_there ? "was already up to date at"
                                       : options.dry_run ? "can be updated at"
                                                         : "is updated at");
    if (code != Exit::ok) {
        const std::string hint =
            "go back with: envpack update --rollback --prefix " + quote_sh_if_needed(options.prefix);
        invocation.document["error"]["hint"] = hint;
        invocation.text += "You can " + hint + "\n";
    }
    return code;
}

} // namespace

Command update_command() {
    return {
        "update", "Move an install to a newer full or delta bundle, or back",
        "env.delta.tar.zst --prefix /opt/env",
        installing_options({{"bundle", Takes::one, "FILE", "The bundle or delta, or - for standard input"},
                            prefix_option("The installed environment"),
                            {"--force", Takes::nothing, "", "Replace files that were changed here"},
                            {"--rollback", Takes::nothing, "", "Undo the last update"}}),
        run};
}

} // namespace envpack::cli
