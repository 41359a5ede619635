#include "install/relocate.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/offline/checking.hpp"

namespace envpack::cli {
namespace {

Exit run_relocate(Invocation& invocation) {
    const InstallOptions options{.prefix = prefix_of(invocation),
                                 .sync = invocation.has("--no-sync") ? Sync::no : Sync::yes,
                                 .allowed = allowed_refusals(invocation),
                                 .dry_run = invocation.has("--dry-run")};
    Strings from;
    for (const auto& prefix : invocation.values("--from")) {
        if (!prefix.starts_with('/') || fs::absolute(prefix) == "/") {
            throw Error(Exit::usage,
                        fmt::format("--from takes the absolute path of the old prefix, not '{}'", prefix));
        }
        from.push_back(fs::absolute(prefix));
    }
    const RelocateResult result = relocate(options, from, invocation.workers);
    invocation.document = {{"prefix", options.prefix},
                           {"from", result.from},
                           {"repaired", result.repaired},
                           {"left", result.left},
                           {"dry_run", options.dry_run}};
    const std::string files = counted(result.repaired.size(), "file");
    invocation.text =
        result.from.empty()
            ? fmt::format("{} shows no sign of a move; if it was moved, give --from\n", options.prefix)
        : options.dry_run
            ? fmt::format("{} came from {}; {} would be repaired:{}\n", options.prefix,
                          join(result.from, " and "), files, indented(join(result.repaired, "\n")))
            : fmt::format("{} came from {}, and now works here: {} repaired\n", options.prefix,
                          join(result.from, " and "), files);
    return Exit::ok;
}

} // namespace

Command relocate_command() {
    return {"relocate",
            "Repair an environment that was moved or copied",
            "--prefix /data/env",
            {prefix_option("Where it is now"),
             {"--from", Takes::several, "DIR", "Where it was, if envpack cannot tell"},
             {"--dry-run", Takes::nothing, "", "List what would be repaired, and write nothing"},
             {"--no-sync", Takes::nothing, "", "Do not wait for the disk"},
             allow_option()},
            run_relocate};
}

} // namespace envpack::cli
