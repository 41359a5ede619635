#include "cli/offline/shared_options.hpp"

#include "bundle/signature.hpp"
#include "install/preflight.hpp"

namespace envpack::cli {

Option prefix_option(std::string help) {
    return required_option("-p,--prefix", folder_value(), std::move(help));
}

std::string prefix_of(const Invocation& invocation) {
    return checked_prefix(invocation.value("--prefix"));
}

Option allow_option() {
    return repeated_option("--allow", choice_value(refusal_names(), "CHECK"),
                           "Turn this refusal into a warning: " + join(refusal_names(), ", "));
}

AllowedRules allowed_refusals(const Invocation& invocation) {
    AllowedRules allowed;
    for (const auto& name : invocation.comma_separated("--allow")) {
        const std::optional<Rule> rule = rule_named(name);
        if (!rule) {
            throw Error(Exit::usage, fmt::format("--allow knows no check '{}'", name),
                        "the checks are " + join(refusal_names(), ", "));
        }
        allowed.insert(*rule);
    }
    return allowed;
}

void require_linux_for(const Invocation& invocation, std::string_view option) {
    if (native_platform().is_windows() && invocation.has(option)) {
        throw Error(Exit::usage, fmt::format("{} is not ported to Windows", option), "leave it out");
    }
}

Option trust_option() {
    return repeated_option("--trust", file_value("PUBKEY"),
                           "Accept only a bundle that this Ed25519 key has signed");
}

Strings trusted_keys(const Invocation& invocation) {
    Strings keys;
    for (const auto& file : invocation.values("--trust")) {
        add_unique(keys, read_public_key(file));
    }
    return keys;
}

Option no_sync_option(std::string help) {
    return flag("--no-sync", std::move(help));
}

Sync sync_of(const Invocation& invocation) {
    return invocation.has("--no-sync") ? Sync::no : Sync::yes;
}

} // namespace envpack::cli
