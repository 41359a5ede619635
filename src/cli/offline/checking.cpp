#include "cli/offline/checking.hpp"

#include "audit/finding.hpp"
#include "base/json.hpp"
#include "cli/table.hpp"
#include "install/preflight.hpp"

namespace envpack::cli {

Option prefix_option(std::string help) {
    return {"-p,--prefix", Takes::required, "DIR", std::move(help)};
}

std::string prefix_of(const Invocation& invocation) {
    return checked_prefix(invocation.value("--prefix"));
}

Option allow_option() {
    return {"--allow", Takes::several, "CHECK",
            "Turn this refusal into a warning: " + join(refusal_names(), ", ")};
}

AllowedRules allowed_refusals(const Invocation& invocation) {
    AllowedRules allowed;
    for (const auto& name : words(join(invocation.values("--allow"), ","), ",")) {
        const std::optional<Rule> rule = rule_named(name);
        if (!rule) {
            throw Error(Exit::usage, fmt::format("--allow knows no check '{}'", name),
                        "the checks are " + join(refusal_names(), ", "));
        }
        allowed.insert(*rule);
    }
    return allowed;
}

Option require_gpu_option() {
    return {"--require-gpu", Takes::nothing, "",
            "Fail, instead of skipping the GPU checks, on a host with no GPU"};
}

Option timeout_option() {
    return {"--timeout", Takes::one, "SECONDS",
            fmt::format("The time that each check may take (default: {})", CheckOptions().timeout.count())};
}

CheckOptions check_options(const Invocation& invocation) {
    CheckOptions options{invocation.has("--require-gpu")};
    if (invocation.has("--timeout")) {
        const uint64_t seconds = parse_number(invocation.value("--timeout")).value_or(0);
        if (seconds == 0 || seconds > 86400) {
            throw Error(Exit::usage, fmt::format("--timeout takes 1 to 86400 seconds, not '{}'",
                                                 invocation.value("--timeout")));
        }
        options.timeout = options.driver_timeout = std::chrono::seconds(seconds);
    }
    return options;
}

Exit report_checks(Invocation& invocation, const CheckResults& results) {
    const Strings status_names{"pass", "warn", "fail", "skip"};
    std::vector<Strings> rows;
    Strings failed;
    Json& checks = invocation.document["checks"] = Json::array();
    for (const CheckResult& result : results) {
        const std::string& status = status_names.at(static_cast<size_t>(result.status));
        checks.push_back({{"name", result.name},
                          {"status", status},
                          {"detail", result.detail},
                          {"hint", result.hint},
                          {"libraries", result.libraries}});
        rows.push_back({result.status == CheckStatus::fail ? "FAIL" : status, result.name,
                        result.detail + (result.hint.empty() ? "" : "\nhint: " + result.hint)});
        if (result.status == CheckStatus::fail) {
            failed.push_back(result.name);
        }
    }
    if (!rows.empty()) {
        invocation.text += "Self-check:\n" + format_table(rows);
    }
    if (failed.empty()) {
        return Exit::ok;
    }
    invocation.document["error"] = {{"message", "the self-check failed: " + join(failed, ", ")},
                                    {"hint", "each failed check has its own detail and hint"}};
    invocation.text += fmt::format("{} failed.\n", counted(failed.size(), "check"));
    return Exit::check_failed;
}

} // namespace envpack::cli
