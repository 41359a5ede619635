#include "install/update.hpp"

#include "cli/offline/checking.hpp"
#include "cli/offline/installing.hpp"

namespace envpack::cli {
namespace {

Exit run_update(Invocation& invocation) {
    const InstallOptions options = install_options(invocation);
    if (invocation.has("--rollback") == invocation.has("bundle")) {
        throw Error(Exit::usage, "update takes either a bundle or --rollback", "see `envpack update --help`");
    }
    if (invocation.has("--rollback")) {
        return report_installed(invocation, options, roll_back(options, invocation.workers),
                                options.dry_run ? "can be restored at" : "is restored at");
    }
    return update_and_report(invocation, options, recovered_state(options));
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
        run_update};
}

} // namespace envpack::cli
