#include "install/relocate.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "cli/offline/kept_report.hpp"
#include "cli/offline/shared_options.hpp"

namespace envpack::cli {
namespace {

InstallOptions relocate_options(const Invocation& invocation) {
    return {
        .prefix = prefix_of(invocation),
        .sync = sync_of(invocation),
        .allowed = allowed_refusals(invocation),
        .dry_run = invocation.has("--dry-run"),
    };
}

Strings old_prefixes_of(const Invocation& invocation) {
    Strings prefixes;
    for (const auto& prefix : invocation.values("--from")) {
        if (!path::is_absolute(prefix) || path::name(fs::absolute(prefix)).empty()) {
            throw Error(Exit::usage,
                        fmt::format("--from takes the absolute path of the old prefix, not '{}'", prefix));
        }
        prefixes.push_back(fs::absolute(prefix));
    }
    return prefixes;
}

std::string relocation_text(const InstallOptions& options, const RelocateResult& result) {
    if (result.from.empty()) {
        return fmt::format("{} shows no sign of a move; if it was moved, give --from\n", options.prefix);
    }
    const std::string from = join(result.from, " and ");
    const std::string files = counted(result.repaired.size(), "file");
    if (options.dry_run) {
        return fmt::format("{} came from {}; {} would be repaired:{}\n", options.prefix, from, files,
                           indented(join(result.repaired, "\n")));
    }
    return fmt::format("{} came from {}, and now works here: {} repaired\n", options.prefix, from, files);
}

Exit run_relocate(Invocation& invocation) {
    const InstallOptions options = relocate_options(invocation);
    const Strings old_prefixes = old_prefixes_of(invocation);
    const RelocateResult result = relocate(options, old_prefixes, invocation.workers);

    invocation.document = {{"prefix", options.prefix},
                           {"from", result.from},
                           {"repaired", result.repaired},
                           {"left", result.left},
                           {"dry_run", options.dry_run}};
    invocation.text = relocation_text(options, result);
    report_kept_files(invocation, options.prefix);
    return Exit::ok;
}

} // namespace

Command relocate_command() {
    const Options options{
        prefix_option("Where it is now"),
        repeated_option("--from", folder_value(), "Where it was, if envpack cannot tell"),
        flag("--dry-run", "List what would be repaired, and write nothing"),
        no_sync_option("Do not wait for the disk"),
        allow_option(),
    };
    return {
        .name = "relocate",
        .summary = "Repair an environment that was moved or copied",
        .example = "--prefix /data/env",
        .options = options,
        .run = run_relocate,
    };
}

} // namespace envpack::cli
