#include "base/fs.hpp"
#include "base/path.hpp"
#include "cli/offline/checking.hpp"
#include "cli/offline/installing.hpp"
#include "install/update.hpp"
#include "patchers/quote.hpp"

namespace envpack::cli {
namespace {

Exit run_install(Invocation& invocation) {
    const InstallOptions options = install_options(invocation);
    if (options.force && !invocation.has("--update")) {
        throw Error(Exit::usage, "--force goes with --update",
                    "install replaces no file that envpack did not put there");
    }
    if (invocation.has("--update")) {
        const std::optional<PrefixState> state = recovered_state(options);
        if (state && !fs::is_present(path::join(options.root(), journal_file))) {
            return update_and_report(invocation, options, state);
        }
    }
    const InstallResult installed =
        install(Bundle::open(invocation.value("bundle"), options.trusted), options, invocation.workers);
    const Exit code = report_installed(invocation, options, installed,
                                       installed.was_there ? "was already installed at"
                                       : options.dry_run   ? "can be installed at"
                                                           : "is installed at");
    if (!options.dry_run) {
        invocation.text +=
            fmt::format("Activate it with: . {}\n", quote_sh_if_needed(options.prefix + "/bin/activate"));
    }
    return code;
}

} // namespace

Command install_command() {
    return {"install", "Unpack a bundle, relocate it and check that it works",
            "env.tar.zst --prefix /opt/env",
            installing_options(
                {{"bundle", Takes::required, "FILE", "The bundle, its first part, or - for standard input"},
                 prefix_option("A new or empty folder"),
                 {"--update", Takes::nothing, "", "If DIR holds another bundle, update it to this one"},
                 {"--force", Takes::nothing, "", "With --update: replace files that were changed here"}}),
            run_install};
}

} // namespace envpack::cli
