#include "rehearse/verdict.hpp"

#include "known/data_caches.hpp"
#include "known/packages.hpp"
#include "known/providers.hpp"
#include "rehearse/cause.hpp"
#include "rehearse/download_hint.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t missing_names_shown = 4;
constexpr std::string_view look_into_it =
    "to look into it, try the bundle with: envpack rehearse BUNDLE -- COMMAND";

/// What to say of an attempt, after its name.
struct Remark {
    Severity severity = Severity::warning;
    std::string claim; ///< "fails", "needs libzbar"
    std::string hint;
    std::string error = {};

    bool operator==(const Remark&) const = default;
};

bool has_failed(const Attempt& attempt) {
    return attempt.result.status == CheckStatus::fail;
}

/// Only these can refuse a bundle. A command may need the site's data, and a guess may be wrong.
bool is_binding(const Attempt& attempt) {
    return attempt.kind == AttemptKind::install || attempt.kind == AttemptKind::check;
}

std::string title_of(const Attempt& attempt) {
    const std::string& name = attempt.result.name;
    if (attempt.kind == AttemptKind::install) {
        return "a post-link script";
    }
    if (!attempt.command.empty()) {
        return fmt::format("`{}`", attempt.command);
    }
    if (name.starts_with("import.")) {
        return fmt::format("`import {}`", after(name, "."));
    }
    if (name.starts_with("use.")) {
        return fmt::format("a first use of {}", after(name, "."));
    }
    if (name.starts_with("load.")) {
        return fmt::format("the command {}", after(name, "."));
    }
    return "the check " + name;
}

/// Where some have a known package, the rest are most likely other names for the same thing.
Cause narrowed(Cause cause) {
    Cause known = cause;
    std::erase_if(known.libraries, [](const auto& name) { return package_of_library(name).empty(); });
    std::erase_if(known.programs, [](const auto& name) { return package_of_program(name).empty(); });
    return known.libraries.empty() && known.programs.empty() ? cause : known;
}

/// One line for each package.
std::string remedy_for_misses(const Cause& cause) {
    std::map<std::string_view, std::string> first_by_package;
    for (const auto& name : cause.libraries) {
        first_by_package.emplace(package_of_library(name), remedy_for_library(name));
    }
    for (const auto& name : cause.programs) {
        first_by_package.emplace(package_of_program(name), remedy_for_program(name));
    }
    Strings lines;
    for (const auto& [package, line] : first_by_package) {
        lines.push_back(line);
    }
    return join(lines, "\n");
}

std::string list_of_misses(const Cause& cause) {
    Strings names = cause.libraries;
    // ctypes asks for "libmagic", and a package may then try libmagic.so.1.
    for (const auto& name : cause.libraries) {
        if (contains(name, ".so")) {
            std::erase(names, before(name, ".so"));
        }
    }
    for (const auto& name : cause.programs) {
        names.push_back("the program " + name);
    }
    return join_some(names, missing_names_shown);
}

/// The user waits for this command's result, so no failure of it is passed over.
Remark refusal_of_work(const Attempt& attempt, const Cause& cause, const std::vector<Remark>& remarks) {
    Remark remark{.claim = "stops at something that only the server has",
                  .hint = "add it to the manifest, to rehearse what follows",
                  .error = attempt.result.detail};
    if (!remarks.empty()) {
        remark = remarks.front();
    } else if (cause.kind == CauseKind::gpu) {
        remark.claim = "needs a GPU, which a rehearsal does not have";
        remark.hint = "let the command run on the CPU, to rehearse what follows";
    }
    if (contains(remark.error, "Read-only file system")) {
        remark.hint = "the current folder is read-only in this sandbox, so let the command write to /tmp";
    }
    remark.severity = Severity::refusal;
    return remark;
}

class Judge {
public:
    Judge(const Index& index, const std::optional<Inventory>& server, const AllowedRules& allowed)
        : m_index(index), m_server(server), m_allowed(allowed) {}

    /// Gives the attempt its final status, and returns what there is to say of it.
    std::vector<Remark> weigh(Attempt& attempt) {
        const Cause cause = cause_of(attempt, m_index);
        std::vector<Remark> remarks;
        if (const auto remark = remark_on(attempt, cause)) {
            remarks.push_back(*remark);
        }
        if (!has_failed(attempt) && !attempt.sought.hosts.empty() && !is_prefetched(attempt, m_index)) {
            remarks.push_back(remark_on_network(attempt, {}));
        }
        if (attempt.result.status == CheckStatus::warn && !attempt.result.name.starts_with("gpu.")) {
            remarks.push_back(
                {.claim = "warns", .hint = attempt.result.hint, .error = attempt.result.detail});
        }
        const bool was_failure = has_failed(attempt);
        if (was_failure && attempt.kind == AttemptKind::work) {
            remarks = {refusal_of_work(attempt, cause, remarks)};
        }
        if (!remarks.empty()) {
            const bool is_refused = remarks.front().severity == Severity::refusal;
            attempt.result.status = is_refused ? CheckStatus::fail : CheckStatus::warn;
            attempt.result.hint = remarks.front().hint;
        } else if (was_failure) {
            attempt.result.status = CheckStatus::skip;
            attempt.result.hint.clear();
        }
        m_lacks_scripts = m_lacks_scripts || (was_failure && attempt.kind == AttemptKind::install);
        return remarks;
    }

private:
    std::optional<Remark> remark_on(const Attempt& attempt, const Cause& cause) const {
        switch (cause.kind) {
        case CauseKind::server:
            return remark_on_misses(attempt, narrowed(cause));
        case CauseKind::network:
            return remark_on_network(attempt, cause);
        case CauseKind::site:
            return Remark{.claim = "needs something from outside the bundle",
                          .hint = "make sure that the server has it, or carry it with `files:` and `env:`",
                          .error = attempt.result.detail};
        case CauseKind::machine:
            return Remark{.claim = "fails, for a cause that may lie with this machine",
                          .hint = "rehearse on a machine that is more like the server",
                          .error = attempt.result.detail};
        case CauseKind::bundle:
            return remark_on_fault(attempt, cause);
        case CauseKind::gpu:
        case CauseKind::none:
            break;
        }
        return std::nullopt;
    }

    Severity severity_if_certain(const Attempt& attempt) const {
        const bool refuses = has_failed(attempt) && is_binding(attempt) && !m_lacks_scripts;
        return refuses ? Severity::refusal : Severity::warning;
    }

    Remark remark_on_fault(const Attempt& attempt, const Cause& cause) const {
        Remark remark{.severity = severity_if_certain(attempt),
                      .claim = "fails",
                      .hint = attempt.result.hint,
                      .error = attempt.result.detail};
        const std::string_view module = before(after(remark.error, "No module named '"), "'");
        if (cause.remedy) {
            remark.claim = "fails, because " + cause.remedy->cause;
            remark.hint = cause.remedy->edit;
            if (cause.remedy->is_of_old_code) {
                remark.hint += "\nor set as_of in the manifest to a day when the project worked, which "
                               "settles all its dependencies";
            }
        } else if (!module.empty()) {
            remark.hint = remedy_for_missing_module(module, m_index.target.platform());
        }
        if (m_lacks_scripts) {
            remark.claim += ", perhaps only because the post-link scripts did not run";
        }
        if (remark.hint.empty() && attempt.kind != AttemptKind::work) {
            remark.hint = look_into_it;
        }
        return remark;
    }

    bool server_has_any(const Cause& cause) const {
        const auto has_library = [&](const auto& name) { return m_server->has_library(name); };
        const auto has_program = [&](const auto& name) { return m_server->has_program(name); };
        return std::ranges::any_of(cause.libraries, has_library) ||
               std::ranges::any_of(cause.programs, has_program);
    }

    std::optional<Remark> remark_on_misses(const Attempt& attempt, Cause cause) const {
        const bool is_unexplained = has_failed(attempt) && !cause.is_named;
        // A host file has no versions of symbols.
        const bool needs_newer = contains(attempt.result.detail, ": version `");
        if (m_server && cause.is_named && !needs_newer && server_has_any(cause)) {
            return std::nullopt;
        }
        const bool is_certain =
            m_server && !server_has_any(cause) && !m_allowed.contains(Rule::library_missing);
        if (m_server && !has_failed(attempt)) {
            std::erase_if(cause.libraries, [&](const auto& name) { return m_server->has_library(name); });
            std::erase_if(cause.programs, [&](const auto& name) { return m_server->has_program(name); });
            if (cause.libraries.empty() && cause.programs.empty()) {
                return std::nullopt;
            }
        }
        Remark remark{.severity = is_certain ? severity_if_certain(attempt) : Severity::warning,
                      .hint = remedy_for_misses(cause)};
        std::string_view verb = "looks for";
        if (has_failed(attempt)) {
            verb = is_unexplained ? "fails after it looks for" : "needs";
            remark.error = attempt.result.detail;
        }
        std::string_view lack = "the bundle lacks, so the server must have it";
        if (m_server) {
            lack =
                server_has_any(cause) ? "only the server may have" : "neither the bundle nor the server has";
        } else {
            remark.hint +=
                "\nor give --target-host a new `probe` of the server, which tells whether it has that";
        }
        remark.claim = fmt::format("{} {}, which {}", verb, list_of_misses(cause), lack);
        return remark;
    }

    /// A package's data can be carried, but nothing can stand in for what a post-link script downloads.
    Remark remark_on_network(const Attempt& attempt, const Cause& cause) const {
        const Strings& hosts = attempt.sought.hosts;
        Remark remark{.claim = "contacts " + join(hosts, ", "), .hint = hint_for_download(attempt, m_index)};
        if (hosts.empty() && !cause.programs.empty()) {
            remark.claim = "downloads with " + cause.programs.front();
        } else if (hosts.empty() && data_caches::tells_of_absent_model(attempt.result.detail)) {
            remark.claim = "looks for a model that the bundle lacks";
        } else if (hosts.empty()) {
            remark.claim = "connects to a service on its own machine";
            remark.hint = "make sure that the server runs that service";
        }
        if (!has_failed(attempt)) {
            remark.claim += ", and goes on without an answer";
            remark.hint = "if the work needs what it asks for, " + remark.hint;
            return remark;
        }
        remark.claim += ", and fails without the network";
        remark.error = attempt.result.detail;
        if (attempt.kind == AttemptKind::install) {
            remark.severity = Severity::refusal;
            remark.hint =
                "leave that package out; or install with --no-scripts, and carry its data under `files:`";
        }
        return remark;
    }

    const Index& m_index;
    const std::optional<Inventory>& m_server;
    const AllowedRules& m_allowed;
    bool m_lacks_scripts = false; ///< the install went on without them, which may be why a check fails
};

/// Several checks often meet one fault.
struct SharedRemark {
    Remark remark;
    Strings titles;
};

void add_remark(std::vector<SharedRemark>& shared, const Remark& remark, const std::string& title) {
    for (SharedRemark& earlier : shared) {
        const Remark& said = earlier.remark;
        if (said.claim == remark.claim && said.error == remark.error && said.hint == remark.hint) {
            earlier.remark.severity = std::max(earlier.remark.severity, remark.severity);
            earlier.titles.push_back(title);
            return;
        }
    }
    shared.push_back({.remark = remark, .titles = {title}});
}

/// What a check that passed has missed needs no warning of its own, if another has failed for the lack of it.
bool is_shown_by_a_failure(const SharedRemark& one, const std::vector<SharedRemark>& all) {
    return one.remark.error.empty() && std::ranges::any_of(all, [&](const SharedRemark& other) {
               return !other.remark.error.empty() && other.remark.hint == one.remark.hint;
           });
}

Finding finding_of(const SharedRemark& shared) {
    std::string subject = shared.titles.front();
    if (shared.titles.size() > 1) {
        subject += fmt::format(" (like {})", join_some({shared.titles.begin() + 1, shared.titles.end()}));
    }
    const Remark& remark = shared.remark;
    const std::string error = remark.error.empty() ? "" : ":" + indented(remark.error);
    return {.rule = Rule::rehearsal,
            .severity = remark.severity,
            .message = fmt::format("in the rehearsal, {} {}{}", subject, remark.claim, error),
            .hint = remark.hint};
}

} // namespace

Verdict judge(Attempts attempts, const Index& index, const std::optional<Inventory>& server,
              const AllowedRules& allowed) {
    Judge judge(index, server, allowed);
    std::vector<SharedRemark> shared;
    for (Attempt& attempt : attempts) {
        for (const Remark& remark : judge.weigh(attempt)) {
            add_remark(shared, remark, title_of(attempt));
        }
    }
    Verdict verdict{.attempts = std::move(attempts)};
    for (const SharedRemark& one : shared) {
        if (!is_shown_by_a_failure(one, shared)) {
            verdict.findings.push_back(finding_of(one));
        }
    }
    return verdict;
}

} // namespace envpack
