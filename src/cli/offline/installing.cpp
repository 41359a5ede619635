#include "cli/offline/installing.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "bundle/signature.hpp"
#include "cli/offline/checking.hpp"
#include "install/update.hpp"
#include "patchers/quote.hpp"

namespace envpack::cli {

Option trust_option() {
    return {"--trust", Takes::several, "PUBKEY", "Accept only a bundle that this Ed25519 key has signed"};
}

Strings trusted_keys(const Invocation& invocation) {
    Strings keys;
    for (const auto& file : invocation.values("--trust")) {
        add_unique(keys, read_public_key(file));
    }
    return keys;
}

std::vector<Option> installing_options(std::vector<Option> own) {
    own.insert(
        own.end(),
        {trust_option(),
         require_gpu_option(),
         {"--no-check", Takes::nothing, "", "Skip the self-check"},
         {"--no-scripts", Takes::nothing, "", "Do not run conda packages' post-link scripts"},
         {"--no-sync", Takes::nothing, "", "Do not wait for the disk: faster, but unsafe if the power fails"},
         {"--destdir", Takes::one, "DIR", "Put the files below DIR, for an image; no scripts or checks run"},
         {"--dry-run", Takes::nothing, "", "Compare the bundle with this host, and write nothing"},
         allow_option(),
         timeout_option()});
    return own;
}

InstallOptions install_options(const Invocation& invocation) {
    if (check_options(invocation).require_gpu &&
        (invocation.has("--no-check") || invocation.has("--destdir"))) {
        throw Error(Exit::usage,
                    "--require-gpu needs the self-check, which --no-check and --destdir turn off",
                    "leave one of them out");
    }
    const std::string destdir =
        invocation.value("--destdir").empty() ? "/" : fs::absolute(invocation.value("--destdir"));
    return {prefix_of(invocation),
            !invocation.has("--no-scripts") && destdir == "/",
            invocation.has("--no-sync") ? Sync::no : Sync::yes,
            allowed_refusals(invocation),
            trusted_keys(invocation),
            destdir == "/" ? "" : destdir,
            invocation.has("--dry-run"),
            invocation.has("--force")};
}

Exit report_installed(Invocation& invocation, const InstallOptions& options, const InstallResult& installed,
                      std::string_view outcome) {
    const PrefixState& state = installed.state;
    invocation.document = {{"name", state.name},
                           {"id", state.bundle_id},
                           {"prefix", state.prefix},
                           {"dry_run", options.dry_run},
                           {"changed", !installed.was_there && !options.dry_run},
                           {"changes", installed.changes}};
    invocation.text = fmt::format("{} {} {}{}\n", state.name, outcome, options.root(),
                                  indented(join(installed.changes, "\n")));
    const bool check = !invocation.has("--no-check") && !options.dry_run && options.destdir.empty();
    return report_checks(invocation,
                         check ? self_check(state.environment(), check_options(invocation)) : CheckResults());
}

Exit update_and_report(Invocation& invocation, InstallOptions options,
                       const std::optional<PrefixState>& installed) {
    if (installed && options.trusted.empty()) {
        options.trusted = installed->trusted;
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

} // namespace envpack::cli
