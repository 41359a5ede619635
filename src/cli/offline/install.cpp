#include "activate/own_command.hpp"
#include "base/path.hpp"
#include "cli/offline/install_steps.hpp"
#include "cli/offline/shared_options.hpp"
#include "install/update.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

namespace envpack::cli {
namespace {

std::string_view install_outcome(const InstallOptions& options, const InstallResult& installed) {
    if (installed.was_there) {
        return "was already installed at";
    }
    return options.dry_run ? "can be installed at" : "is installed at";
}

void suggest_activation(Invocation& invocation, const std::string& prefix) {
    const auto quoted = [&](std::string_view script) {
        return quote_for_user(path::to_native(path::join(prefix, script)));
    };
    if (native_platform().is_windows()) {
        invocation.text +=
            fmt::format("Activate it in cmd with: call {}\nOr in PowerShell with: Set-ExecutionPolicy -Scope "
                        "Process RemoteSigned; & {}\n",
                        quoted(cmd_activation),
                        quote_powershell(path::to_native(path::join(prefix, powershell_activation))));
    } else {
        invocation.text += fmt::format("Activate it with: . {}\n", quoted(sh_activation));
    }
}

Exit install_and_check(Invocation& invocation, const InstallOptions& options) {
    const InstallResult installed =
        install(Bundle::open(invocation.value("bundle"), options.trusted), options, invocation.workers);
    report_installed(invocation, options, installed, install_outcome(options, installed));
    const Exit code = check_installed(invocation, options, installed);
    if (!options.dry_run) {
        suggest_activation(invocation, options.prefix);
    }
    return code;
}

Exit run_install(Invocation& invocation) {
    const InstallOptions options = install_options(invocation);
    if (options.force && !invocation.has("--update")) {
        throw Error(Exit::usage, "--force goes with --update",
                    "install replaces no file that envpack did not put there");
    }
    if (invocation.has("--update") && is_updatable(options)) {
        return update_and_check(invocation, options);
    }
    return install_and_check(invocation, options);
}

} // namespace

Command install_command() {
    const Options options{
        positional("bundle", file_value(), "The bundle, its first part, or - for standard input"),
        prefix_option("A new or empty folder"),
        flag("--update", "If DIR holds another bundle, update it to this one"),
        flag("--force", "With --update: replace files that were changed here"),
    };
    return {
        .name = "install",
        .summary = "Unpack a bundle, relocate it and check that it works",
        .example = "env.tar.zst --prefix /opt/env",
        .options = with_install_options(options),
        .run = run_install,
    };
}

} // namespace envpack::cli
