#include "rehearse/rehearse.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/cache.hpp"
#include "host/host_libraries.hpp"
#include "known/bare_server.hpp"
#include "rehearse/contents.hpp"
#include "rehearse/trial.hpp"

namespace envpack {
namespace {

/// Raise it when the same sandbox would give other attempts. The verdict is not cached, so its rules are
/// free.
constexpr int attempts_version = 1;

/// All that decides what happens in the sandbox. The index names each file's bytes, and the installer's.
std::string key_of_attempts(const Index& index, const Guesses& guesses, const RehearsalOptions& options,
                            const ServerExtras& extras) {
    Json key{{"version", attempts_version},
             {"index", encode_index(index)},
             {"imports", guesses.imports},
             {"commands", guesses.commands},
             {"allowed", options.allowed},
             {"glibc", glibc_version_of(HostLibraries().libc())},
             {"root", find_bare_root({.libraries = extras.libraries}).mounts}};
    for (const FirstUse& use : guesses.first_uses) {
        key["uses"].push_back(use.code);
    }
    key["confined"] = options.confined;
    return sha256(dump_json(key)).hex();
}

/// Nothing if there is no such entry, or it is damaged.
std::optional<Attempts> load_attempts(const std::string& file) {
    const Json stored = parse_json_or_null(try_read_file(file).value_or(""));
    if (!stored.is_array() || stored.empty()) {
        return std::nullopt;
    }
    Attempts attempts;
    try {
        for (const Json& entry : stored) {
            attempts.push_back(attempt_from(entry));
        }
    } catch (const Json::exception&) {
        return std::nullopt;
    }
    fs::touch(file);
    return attempts;
}

/// What this machine's passing state may have spoilt is not kept. Without a sandbox, that is any failure.
void store_attempts(const std::string& file, const Attempts& attempts, bool confined) {
    Json stored = Json::array();
    for (const Attempt& attempt : attempts) {
        const bool has_failed = attempt.result.status == CheckStatus::fail;
        if (has_failed && (!confined || bare_server::blames_machine(attempt.result.detail))) {
            return;
        }
        stored.push_back(attempt_json(attempt));
    }
    replace_file(file, dump_json(stored));
}

Attempts run_trial(const Rehearsed& bundle, const Guesses& guesses, const RehearsalOptions& options,
                   const SandboxOptions& sandbox) {
    Trial trial(bundle.index, bundle.plan, sandbox);
    Attempts attempts{trial.install(bundle.files(), options.allowed)};
    if (options.work) {
        attempts.push_back(trial.work(options.work->command, options.work->folder, options.work->watcher));
        return attempts;
    }
    for (Attempt& attempt : trial.check(guesses)) {
        attempts.push_back(std::move(attempt));
    }
    return attempts;
}

/// Wine is not Windows, so none of its failures is certain.
void discount_wine(Verdict& verdict) {
    for (Finding& finding : verdict.findings) {
        finding.severity = Severity::warning;
        finding.hint += "\nthat was under Wine, and may not happen on Windows";
    }
    for (Attempt& attempt : verdict.attempts) {
        if (attempt.result.status == CheckStatus::fail) {
            attempt.result.status = CheckStatus::warn;
        }
    }
}

Rehearsal attempt_and_judge(const Rehearsed& bundle, const RehearsalOptions& options) {
    const Cache cache;
    const Guesses guesses = guesses_for(bundle.index, bundle.plan);
    const SandboxOptions sandbox{.scratch = cache.folder("tmp"),
                                 .confined = options.confined,
                                 .extras = extras_for(bundle.index, bundle.plan, options.server),
                                 .platform = &bundle.index.target.platform()};
    const std::string entry = path::join(cache.folder("rehearsals"),
                                         key_of_attempts(bundle.index, guesses, options, sandbox.extras));
    std::optional<Attempts> attempts = options.reuses_result ? load_attempts(entry) : std::nullopt;
    Rehearsal rehearsal{.has_run = true, .confined = options.confined, .was_cached = attempts.has_value()};
    if (attempts) {
        report::step("This very bundle has been rehearsed before");
    } else {
        attempts = run_trial(bundle, guesses, options, sandbox);
        if (options.reuses_result) {
            store_attempts(entry, *attempts, options.confined);
        }
    }
    static_cast<Verdict&>(rehearsal) =
        judge(std::move(*attempts), bundle.index, options.server, options.allowed);
    if (bundle.index.target.platform().is_windows() && !options.work) {
        discount_wine(rehearsal);
    }
    return rehearsal;
}

} // namespace

Rehearsal rehearse(const Rehearsed& bundle, const RehearsalOptions& options) {
    Rehearsal rehearsal;
    try {
        rehearsal = attempt_and_judge(bundle, options);
    } catch (const CannotRehearse& obstacle) {
        rehearsal.findings = {
            {.rule = Rule::rehearsal,
             .severity = options.work ? Severity::refusal : Severity::warning,
             .message =
                 fmt::format("the rehearsal cannot run, so nothing has been tried: {}", obstacle.what()),
             .hint = obstacle.hint()}};
    }
    if (options.strict) {
        for (Finding& finding : rehearsal.findings) {
            finding.severity = Severity::refusal;
        }
    }
    return rehearsal;
}

} // namespace envpack
