#include "base/json.hpp"
#include "base/report.hpp"
#include "cli/offline/checking.hpp"
#include "cli/offline/installing.hpp"
#include "prefix/installation.hpp"
#include "prefix/swap.hpp"

namespace envpack::cli {
namespace {

Exit verify_bundle(Invocation& invocation) {
    const Strings trusted = trusted_keys(invocation);
    const Bundle bundle = Bundle::open(invocation.value("bundle"), trusted);
    bundle.blaming([&] {
        if (const Tables tables = bundle.read_tables(invocation.workers); !bundle.index().delta) {
            make_plan(bundle.index(), tables);
        }
        bundle.verify_body(invocation.workers);
    });
    const size_t signatures = bundle.seal().signatures.size();
    invocation.document = {
        {"name", bundle.index().name},
        {"id", bundle.id()},
        {"signatures", signatures},
        {"trusted", !trusted.empty()},
        {"trusted_keys", trusted},
        {"target_id", bundle.index().delta ? bundle.index().delta->target_id : bundle.id().hex()},
        {"files", bundle.files()}};
    invocation.text = fmt::format("{} is intact{}\nId: {}\n", bundle.name(),
                                  !trusted.empty() ? ", and signed with a trusted key"
                                  : signatures > 0 ? "; --trust checks its signature"
                                                   : "",
                                  bundle.id().hex());
    return Exit::ok;
}

Exit verify_prefix(Invocation& invocation) {
    const std::string prefix = prefix_of(invocation);
    Swap::recover(prefix);
    const Installation installation(prefix, invocation.workers);
    if (!is_at_home(installation.state, prefix)) {
        report::warn(fmt::format("it was installed for {}, and is compared as it was there",
                                 installation.state.prefix),
                     "to use it here, run `envpack relocate`");
    }
    const Differences found = compare_with_disk(installation, invocation.workers);
    invocation.document = {{"prefix", prefix}, {"id", installation.state.bundle_id}};
    for (const auto& [kind, paths] :
         {std::pair("changed", &found.changed), {"missing", &found.missing}, {"added", &found.added}}) {
        invocation.document[kind] = *paths;
        for (const auto& path : *paths) {
            invocation.text += fmt::format("{:8} {}\n", kind, escape_bytes(path));
        }
    }
    if (found.changed.empty() && found.missing.empty()) {
        invocation.text += fmt::format("Every file that was installed at {} is unchanged\n", prefix);
        return Exit::ok;
    }
    const std::string message = fmt::format("{} has {} changed and {} missing", prefix,
                                            counted(found.changed.size(), "file"), found.missing.size());
    const std::string hint =
        "`envpack update BUNDLE --prefix DIR --force`, with the installed bundle, restores them";
    invocation.document["error"] = {{"message", message}, {"hint", hint}};
    invocation.text += fmt::format("{}\n  hint: {}\n", message, hint);
    return Exit::damaged;
}

Exit run_verify(Invocation& invocation) {
    if (invocation.has("bundle") == invocation.has("--prefix") ||
        (invocation.has("--prefix") && invocation.has("--trust"))) {
        throw Error(Exit::usage, "verify takes either a bundle, with or without --trust, or --prefix",
                    "see `envpack verify --help`");
    }
    return invocation.has("bundle") ? verify_bundle(invocation) : verify_prefix(invocation);
}

} // namespace

Command verify_command() {
    return {"verify",
            "Check that a bundle, or an installed environment, has the bytes that were built",
            "env.tar.zst --trust key.pub",
            {{"bundle", Takes::one, "FILE", "The bundle, its first part, or - for standard input"},
             {"-p,--prefix", Takes::one, "DIR", "An installed environment, in place of a bundle"},
             trust_option()},
            run_verify};
}

} // namespace envpack::cli
