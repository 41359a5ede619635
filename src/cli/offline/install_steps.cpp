#include "cli/offline/install_steps.hpp"

#include "activate/own_command.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/offline/check_steps.hpp"
#include "cli/offline/kept_report.hpp"
#include "cli/offline/shared_options.hpp"
#include "install/update.hpp"
#include "prefix/prefix_lock.hpp"

namespace envpack::cli {
namespace {

/// Empty if the files go to the prefix itself, as they also do with `--destdir /`.
std::string destdir_of(const Invocation& invocation) {
    const std::string given = invocation.value("--destdir");
    if (given.empty()) {
        return "";
    }
    const std::string destdir = fs::absolute(given);
    return destdir == "/" ? "" : destdir;
}

Strings donors_of(const Invocation& invocation) {
    Strings donors;
    for (const auto& given : invocation.values("--reuse")) {
        if (given.empty()) {
            throw Error(Exit::usage, "--reuse needs a folder, and was given an empty word",
                        "give it a folder that a bundle was installed in");
        }
        donors.push_back(fs::absolute(given));
    }
    return donors;
}

Linking linking_of(const Invocation& invocation) {
    if (!invocation.has("--link")) {
        return Linking::none;
    }
    if (lower(invocation.value("--link")) != "hard") {
        throw Error(Exit::usage, fmt::format("--link takes hard, not '{}'", invocation.value("--link")),
                    "without --link, reused files are cloned where the file system can, and else copied");
    }
    if (!invocation.has("--reuse")) {
        throw Error(Exit::usage, "--link goes with --reuse", "give --reuse the prefix to link to");
    }
    return Linking::hard;
}

void report_reuse(Invocation& invocation, const ReuseCounts& reused) {
    invocation.document["reused"] = {{"size", reused.bytes},
                                     {"linked", reused.linked},
                                     {"cloned", reused.cloned},
                                     {"copied", reused.copied},
                                     {"copied_size", reused.copied_bytes}};
    if (invocation.has("--reuse") && reused.files() != 0) {
        invocation.text +=
            fmt::format("Reused {}, {}: {} linked, {} cloned and {} copied ({})\n",
                        counted(reused.files(), "file"), human_size(reused.bytes), reused.linked,
                        reused.cloned, reused.copied, human_size(reused.copied_bytes));
    }
}

std::string_view update_outcome(const InstallOptions& options, const InstallResult& updated) {
    if (updated.was_there) {
        return "was already up to date at";
    }
    return options.dry_run ? "can be updated at" : "is updated at";
}

void suggest_rollback(Invocation& invocation, const std::string& prefix) {
    const std::string hint = "go back with: " + own_command({"update", "--rollback", "--prefix", prefix});
    invocation.document["error"]["hint"] = hint;
    invocation.text += "You can " + hint + "\n";
}

} // namespace

Options with_install_options(const Options& own) {
    const Options shared{
        repeated_option("--reuse", folder_value(), "Take the files that this installed prefix already has"),
        value_option("--link", choice_value({"hard"}), "With --reuse: make hard links, which take no room"),
        trust_option(),
        require_gpu_option(),
        flag("--no-check", "Skip the self-check"),
        flag("--no-scripts", "Do not run conda packages' post-link scripts"),
        no_sync_option("Do not wait for the disk: faster, but unsafe if the power fails"),
        value_option("--destdir", folder_value(),
                     "Put the files below DIR, for an image; no scripts or checks run"),
        flag("--dry-run", "Compare the bundle with this host, and write nothing"),
        allow_option(),
        timeout_option(),
    };
    return concatenated(own, shared);
}

InstallOptions install_options(const Invocation& invocation) {
    require_linux_for(invocation, "--destdir");
    require_linux_for(invocation, "--link");
    const CheckOptions checks = check_options(invocation); // a bad --timeout is refused before the install
    const bool skips_checks = invocation.has("--no-check") || invocation.has("--destdir");
    if (checks.require_gpu && skips_checks) {
        throw Error(Exit::usage,
                    "--require-gpu needs the self-check, which --no-check and --destdir turn off",
                    "leave one of them out");
    }
    const std::string destdir = destdir_of(invocation);
    return {
        .prefix = prefix_of(invocation),
        .run_scripts = !invocation.has("--no-scripts") && destdir.empty(),
        .sync = sync_of(invocation),
        .allowed = allowed_refusals(invocation),
        .trusted = trusted_keys(invocation),
        .destdir = destdir,
        .dry_run = invocation.has("--dry-run"),
        .force = invocation.has("--force"),
        .donors = donors_of(invocation),
        .linking = linking_of(invocation),
    };
}

void report_installed(Invocation& invocation, const InstallOptions& options, const InstallResult& installed,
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
    report_reuse(invocation, installed.reused);
    report_kept_files(invocation, options.root());
}

Exit check_installed(Invocation& invocation, const InstallOptions& options, const InstallResult& installed) {
    const bool can_run_here = !options.dry_run && options.destdir.empty();
    CheckResults results;
    if (can_run_here && !invocation.has("--no-check")) {
        const auto reading = lock_prefix_for_reading(options.root());
        results = self_check(installed.state.environment(), check_options(invocation));
    }
    return report_checks(invocation, results);
}

Exit update_and_check(Invocation& invocation, const InstallOptions& options) {
    const InstallResult updated = update(invocation.value("bundle"), options, invocation.workers);
    report_installed(invocation, options, updated, update_outcome(options, updated));
    const Exit code = check_installed(invocation, options, updated);
    if (code != Exit::ok) {
        suggest_rollback(invocation, options.prefix);
    }
    return code;
}

} // namespace envpack::cli
