#include "resolve/uv.hpp"

#include "fetch/url.hpp"
#include "resolve/explanation.hpp"

#include <algorithm>

namespace envpack {
namespace {

using Result = Attempt::Result;

constexpr std::string_view default_uv_timeout_seconds = "30";

/// The mirror of the main index for one run of uv. There is none with --no-index.
using IndexMirror = std::optional<std::string>;

/// Why a run of uv failed.
struct Diagnosis {
    enum class Cause {
        request,        ///< the mirror works, and what was asked cannot be done
        absent_package, ///< the mirror works, and lacks a package that another mirror may have
        unreachable,    ///< the mirror or, offline, the cache did not deliver
    };
    Cause cause = Cause::unreachable;
    Attempt attempt; ///< for `fail_over`; never a success
};

/// What the failed runs so far say of the request itself.
struct FailedRuns {
    /// From the first run whose cause is the request, or else from the last that lacked a package.
    std::string explanation;
    bool request_is_at_fault = false;
    size_t mirrors_lacking_a_package = 0;

    void add(Diagnosis::Cause cause, const std::string& output) {
        if (cause == Diagnosis::Cause::absent_package) {
            ++mirrors_lacking_a_package;
        }
        if (cause != Diagnosis::Cause::unreachable && !request_is_at_fault) {
            explanation = output;
            request_is_at_fault = cause == Diagnosis::Cause::request;
        }
    }
};

/// The package for which uv says that the index has nothing. Empty if it does not say so.
std::string unknown_package(const std::string& output) {
    const std::string line = on_one_line(output);
    for (const char* phrase :
         {" was not found in the provided package", " was not found in the package registry"}) {
        if (contains(line, phrase)) {
            const std::string requirement = words(before(line, phrase)).back();
            return requirement.substr(0, requirement.find_first_of("[{")); // without extras and markers
        }
    }
    const Strings following = words(after(line, "there are no versions of "), " [{");
    return following.empty() ? "" : following.front();
}

bool is_network_failure(const std::string& output) {
    const Strings signs{"Failed to fetch",
                        "error sending request",
                        "HTTP status",
                        "network timeout",
                        "Request failed after",
                        "error decoding response",
                        "Received some unexpected",
                        "Unsupported `Content-Type`",
                        "Missing `Content-Type`",
                        "Hash mismatch",
                        "Failed to unzip wheel",
                        "Failed to extract archive",
                        "Failed to read from zip"};
    return std::ranges::any_of(signs, [&](const std::string& sign) { return contains(output, sign); });
}

bool is_cache_miss(const std::string& output) {
    return contains(output, "etwork connectivity is disabled") || // with either case of "N"
           contains(output, "in the cache");
}

/// A network failure in uv's own words.
Attempt network_failure_in(const std::string& output) {
    const bool got_wrong_bytes =
        contains(output, "Hash mismatch") || contains(output, "zip") || contains(output, "extract");
    return {.result = got_wrong_bytes ? Result::wrong_bytes : Result::transient,
            .reason = on_one_line(replace_all(output, "error: ", ""))};
}

bool links_to_a_package(const std::string& link) {
    const std::string name = url::file_name(link);
    return name.ends_with(".whl") || contains(name, ".tar") || name.ends_with(".zip");
}

/// Reads a project's page or a find-links page, to see whether it works. Offline, a remote page counts as
/// working.
Attempt try_page(Sources& sources, const std::string& location) {
    const bool is_remote = url::is_remote(location);
    if (is_remote && sources.http().offline()) {
        return {.result = Result::ok};
    }
    const std::shared_ptr<const Page> page = sources.downloader().page(location, /*pinned=*/false);
    if (page->attempt.succeeded() && is_remote && std::ranges::none_of(page->links, links_to_a_package)) {
        return {.result = Result::wrong_bytes,
                .reason = "its page lists no package file, and may be a login page",
                .hint = "open it in a browser; a login goes in ~/.netrc"};
    }
    return page->attempt;
}

Strings shown_mirrors(Sources& sources, const Strings& mirrors) {
    Strings shown;
    for (const auto& mirror : mirrors) {
        shown.push_back(sources.http().hide_secrets(mirror));
    }
    return shown;
}

/// The first mirror that answers.
std::string choose_find_links(Sources& sources, const Strings& mirrors) {
    const auto try_mirror = [&](size_t i) { return try_page(sources, mirrors[i]); };
    const size_t chosen = fail_over("read a find-links page", shown_mirrors(sources, mirrors), try_mirror);
    return mirrors[chosen];
}

/// The first mirror that answers, even if only to say that it lacks `package`.
std::string choose_extra_index(Sources& sources, const Strings& mirrors, const std::string& package) {
    const auto try_mirror = [&](size_t i) -> Attempt {
        Attempt attempt = try_page(sources, project_page(mirrors[i], package));
        // Some indexes answer 403 for a package that they lack. That is a failure only while there is
        // another mirror to try.
        const bool is_last = i + 1 == mirrors.size();
        if (attempt.result == Result::missing || (is_last && attempt.is_forbidden)) {
            return {.result = Result::ok};
        }
        return attempt;
    };
    const size_t chosen = fail_over("read an extra index", shown_mirrors(sources, mirrors), try_mirror);
    return mirrors[chosen];
}

Diagnosis diagnose(Sources& sources, const std::string& output, const IndexMirror& mirror,
                   const std::string& package) {
    using Cause = Diagnosis::Cause;
    if (sources.http().offline() && is_cache_miss(output)) {
        return {.cause = Cause::unreachable,
                .attempt = {.result = Result::missing,
                            .reason = "the cache lacks what is needed:" + indented(output),
                            .hint = "run once without --offline"}};
    }
    const std::string unknown = unknown_package(output);
    const bool network_failed = is_network_failure(output);
    Attempt own_try{.result = Result::ok};
    if (mirror && (network_failed || !unknown.empty())) {
        const std::string& asked = unknown.empty() ? package : unknown;
        own_try = try_page(sources, project_page(*mirror, asked));
    }

    const bool mirror_answers = own_try.succeeded() || own_try.result == Result::missing;
    if (!mirror_answers) {
        return {.cause = Cause::unreachable, .attempt = own_try};
    }
    if (network_failed) {
        return {.cause = Cause::unreachable, .attempt = network_failure_in(output)};
    }
    if (own_try.result == Result::missing) {
        own_try.reason = fmt::format("it has no package {} ({})", unknown, own_try.reason);
        return {.cause = Cause::absent_package, .attempt = own_try};
    }
    // The other mirrors are still tried, since one may be more up to date.
    return {.cause = Cause::request,
            .attempt = {.result = Result::refused, .reason = "uv found no solution"}};
}

void configure_uv(Variables& environment, Http& http, const Cache& cache) {
    http.configure(environment);
    std::string timeout = variable("ENVPACK_STALL_SECONDS");
    if (timeout.empty()) {
        timeout = default_uv_timeout_seconds;
    }
    environment.insert({{"UV_NO_CONFIG", "1"},
                        {"UV_NO_WRAP", "1"},
                        {"UV_NO_PROGRESS", "1"},
                        {"UV_PYTHON_DOWNLOADS", "never"},
                        {"UV_CACHE_DIR", cache.folder("uv") + "/cache"},
                        {"UV_INDEX_STRATEGY", "unsafe-first-match"},
                        {"UV_HTTP_RETRIES", "0"},
                        {"UV_HTTP_TIMEOUT", timeout},
                        {"UV_OFFLINE", http.offline() ? "1" : "0"}});
}

/// Adds a location to the value of one of uv's variables that take a list.
void append_location(std::string& list, char separator, const std::string& location) {
    if (!list.empty()) {
        list += separator;
    }
    list += replace_all(location, ",", "%2C");
}

/// Those whose host gave no answer the last time come last.
std::vector<IndexMirror> mirrors_to_try(Sources& sources) {
    if (sources.index_mirrors.empty()) {
        return {IndexMirror()};
    }
    std::vector<IndexMirror> mirrors;
    Strings unresponsive;
    for (const auto& mirror : sources.index_mirrors) {
        if (sources.http().is_unresponsive(mirror)) {
            unresponsive.push_back(mirror);
        } else {
            mirrors.emplace_back(mirror);
        }
    }
    mirrors.insert(mirrors.end(), unresponsive.begin(), unresponsive.end());
    return mirrors;
}

std::string failure_output(const ProcessResult& outcome) {
    return outcome.err.empty() ? "uv " + outcome.ending() : outcome.err;
}

/// Runs uv with one mirror after another, and returns the one with which it succeeded.
IndexMirror run_on_mirrors(Sources& sources, std::string_view action, Command& command,
                           const std::string& package) {
    Http& http = sources.http();
    const std::vector<IndexMirror> mirrors = mirrors_to_try(sources);
    Strings shown;
    for (const IndexMirror& mirror : mirrors) {
        shown.push_back(mirror ? http.hide_secrets(*mirror) : "the find-links pages");
    }

    FailedRuns failures;
    const auto try_mirror = [&](size_t i) -> Attempt {
        if (mirrors[i]) {
            command.environment["UV_DEFAULT_INDEX"] = http.for_solver(*mirrors[i]);
        }
        const ProcessResult outcome = run_process(command);
        if (outcome.ok()) {
            return {.result = Result::ok};
        }
        const std::string output = http.hide_secrets(failure_output(outcome));
        const Diagnosis diagnosis = diagnose(sources, output, mirrors[i], package);
        failures.add(diagnosis.cause, output);
        return diagnosis.attempt;
    };
    try {
        const size_t chosen = fail_over(action, shown, try_mirror);
        return mirrors[chosen];
    } catch (const Error&) {
        if (failures.request_is_at_fault || failures.mirrors_lacking_a_package == mirrors.size()) {
            throw UvFailure(failures.explanation);
        }
        throw;
    }
}

} // namespace

// Locations go in variables, because a command line shows its passwords to every user of the machine.
void Uv::pass_extra_locations(Variables& environment, const std::string& package) {
    const Http& http = m_sources.http();
    for (const MirrorList& index : m_sources.extra_indexes) {
        const std::string mirror = choose_extra_index(m_sources, index.mirrors, package);
        m_indexes.push_back(mirror);
        append_location(environment["UV_INDEX"], ' ', http.for_solver(mirror));
    }
    for (const MirrorList& page : m_sources.find_links) {
        const std::string mirror = choose_find_links(m_sources, page.mirrors);
        append_location(environment["UV_FIND_LINKS"], ',', http.for_solver(mirror));
    }
}

void Uv::run(std::string_view action, Command command, const std::string& package) {
    m_indexes.clear();
    configure_uv(command.environment, m_sources.http(), m_cache);
    pass_extra_locations(command.environment, package);
    if (m_sources.index_mirrors.empty()) {
        command.arguments.emplace_back("--no-index");
    }
    const IndexMirror used = run_on_mirrors(m_sources, action, command, package);
    if (used) {
        m_indexes.push_back(*used);
    }
}

Strings Uv::files_of(const std::string& package) {
    Strings files;
    for (const auto& index : m_indexes) {
        const auto page = m_sources.downloader().page(project_page(index, package), /*pinned=*/false);
        for (const auto& link : page->links) {
            files.push_back(url::file_name(link));
        }
    }
    return files;
}

} // namespace envpack
