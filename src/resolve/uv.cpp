#include "resolve/uv.hpp"

#include "fetch/url.hpp"

#include <algorithm>

namespace envpack {
namespace {

using Result = Attempt::Result;

/// The name before or after one of uv's ways to say that an index has nothing for a package.
std::string unknown_package(const std::string& output) {
    const std::string flat = join(words(output), " ");
    Strings names = words(after(flat, "there are no versions of "), " [{");
    for (const char* phrase :
         {" was not found in the package registry", " was not found in the provided package"}) {
        if (contains(flat, phrase)) {
            names = {std::string(before(before(words(before(flat, phrase)).back(), "["), "{"))};
        }
    }
    return names.empty() ? "" : names[0];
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
    return std::any_of(signs.begin(), signs.end(), [&](const auto& sign) { return contains(output, sign); });
}

} // namespace

Attempt Uv::ask(const std::string& page) {
    if (m_sources.http().offline() && url::is_remote(page)) {
        return {};
    }
    const auto found = m_sources.downloader().page(page, false);
    const auto is_package = [](const std::string& link) {
        const std::string name = url::file_name(link);
        return name.ends_with(".whl") || contains(name, ".tar") || name.ends_with(".zip");
    };
    if (found->attempt.succeeded() && url::is_remote(page) &&
        std::none_of(found->links.begin(), found->links.end(), is_package)) {
        return {Result::wrong_bytes, "its page lists no package file, and may be a login page",
                "open it in a browser; a login goes in ~/.netrc"};
    }
    return found->attempt;
}

/// The first mirror that answers. `package` is empty for a find-links page.
std::string Uv::choose(const MirrorList& choices, const std::string& package) {
    Strings names;
    for (const auto& mirror : choices.mirrors) {
        names.push_back(m_sources.http().hide_secrets(mirror));
    }
    return choices.mirrors[fail_over(
        package.empty() ? "read a find-links page" : "read an extra index", names, [&](size_t i) {
            if (package.empty()) {
                return ask(choices.mirrors[i]);
            }
            // An extra index need not have this package. Some say so with 403, so that only counts if others
            // are left.
            const Attempt attempt = ask(project_page(choices.mirrors[i], package));
            const bool lacks_it = attempt.result == Result::missing ||
                                  (attempt.reason.starts_with("HTTP 403") && i + 1 == names.size());
            return lacks_it ? Attempt() : attempt;
        })];
}

/// Success if the mirror is not to blame.
Attempt Uv::diagnose(const std::string& output, const std::string& mirror, const std::string& package) {
    if (m_sources.http().offline() &&
        (contains(output, "etwork connectivity is disabled") || contains(output, "in the cache"))) {
        return {Result::missing, "the cache lacks what is needed:" + indented(output),
                "run once without --offline"};
    }
    const std::string unknown = unknown_package(output);
    const bool network = is_network_failure(output);
    Attempt attempt = mirror.empty() || (unknown.empty() && !network)
                          ? Attempt()
                          : ask(project_page(mirror, unknown.empty() ? package : unknown));
    if (network && (attempt.succeeded() || attempt.result == Result::missing)) {
        const bool bytes =
            contains(output, "Hash mismatch") || contains(output, "zip") || contains(output, "extract");
        return {bytes ? Result::wrong_bytes : Result::transient,
                join(words(replace_all(output, "error: ", "")), " ")};
    }
    if (attempt.result == Result::missing) {
        attempt.reason = fmt::format("it has no package {} ({})", unknown, attempt.reason);
    }
    return attempt;
}

void Uv::run(std::string_view action, Command command, const std::string& package) {
    Http& http = m_sources.http();
    Variables& environment = command.environment;
    http.configure(environment);
    const std::string stall = variable("ENVPACK_STALL_SECONDS");
    environment.insert({{"UV_NO_CONFIG", "1"},
                        {"UV_NO_WRAP", "1"},
                        {"UV_NO_PROGRESS", "1"},
                        {"UV_PYTHON_DOWNLOADS", "never"},
                        {"UV_CACHE_DIR", m_cache.folder("uv") + "/cache"},
                        {"UV_INDEX_STRATEGY", "unsafe-first-match"},
                        {"UV_HTTP_RETRIES", "0"},
                        {"UV_HTTP_TIMEOUT", stall.empty() ? "30" : stall},
                        {"UV_OFFLINE", http.offline() ? "1" : "0"}});
    // By variables, because a command line shows its passwords to every user of the machine.
    const auto add = [&](const char* name, const char* separator, const std::string& location) {
        environment[name] +=
            (environment[name].empty() ? "" : separator) + replace_all(http.for_solver(location), ",", "%2C");
    };
    m_indexes.clear();
    for (const MirrorList& index : m_sources.extra_indexes) {
        add("UV_INDEX", " ", m_indexes.emplace_back(choose(index, package)));
    }
    for (const MirrorList& page : m_sources.find_links) {
        add("UV_FIND_LINKS", ",", choose(page, ""));
    }
    Strings mirrors = m_sources.index_mirrors;
    std::stable_partition(mirrors.begin(), mirrors.end(),
                          [&](const auto& mirror) { return !http.is_unresponsive(mirror); });
    if (mirrors.empty()) {
        command.arguments.emplace_back("--no-index");
        mirrors.emplace_back();
    }
    Strings names;
    for (const auto& mirror : mirrors) {
        names.push_back(mirror.empty() ? "the find-links pages" : http.hide_secrets(mirror));
    }

    std::string explanation; // from a mirror that is not to blame; a later one may be more up to date
    bool blameless = false;
    size_t lacking = 0;
    try {
        m_indexes.push_back(mirrors[fail_over(action, names, [&](size_t i) {
            if (!mirrors[i].empty()) {
                environment["UV_DEFAULT_INDEX"] = http.for_solver(mirrors[i]);
            }
            const ProcessResult outcome = run_process(command);
            if (outcome.ok()) {
                return Attempt();
            }
            const std::string output =
                http.hide_secrets(outcome.err.empty() ? "uv " + outcome.ending() : outcome.err);
            const Attempt attempt = diagnose(output, mirrors[i], package);
            const bool lacks = attempt.reason.starts_with("it has no package");
            lacking += lacks ? 1 : 0;
            if ((attempt.succeeded() || lacks) && !blameless) {
                explanation = output;
                blameless = attempt.succeeded();
            }
            return attempt.succeeded() ? Attempt{Result::refused, "uv found no solution"} : attempt;
        })]);
    } catch (const Error&) {
        if (blameless || lacking == mirrors.size()) {
            throw UvFailure(explanation);
        }
        throw;
    }
}

Strings Uv::files_of(const std::string& package) {
    Strings files;
    for (const auto& index : m_indexes) {
        const auto page = index.empty() ? std::make_shared<const Page>()
                                        : m_sources.downloader().page(project_page(index, package), false);
        for (const auto& link : page->links) {
            files.push_back(url::file_name(link));
        }
    }
    return files;
}

} // namespace envpack
