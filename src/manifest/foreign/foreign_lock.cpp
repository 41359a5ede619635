#include "manifest/foreign/foreign_lock.hpp"

#include "base/path.hpp"
#include "fetch/url.hpp"
#include "fetch/url_parts.hpp"

namespace envpack {
namespace {

constexpr size_t shortest_commit = 40;

bool is_lower_hex(std::string_view text) {
    return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_one_name(std::string_view text) {
    return path::is_safe(text) && !contains(text, "/");
}

/// Of "name=value" among the fields of a query or a fragment.
std::string field_of(std::string_view fields, std::string_view name) {
    for (const auto& field : words(fields, "&")) {
        if (before(field, "=") == name) {
            return percent_decode(after(field, "="));
        }
    }
    return {};
}

/// pixi writes "git+URL?rev=TAG#COMMIT", and conda-lock "git+URL@COMMIT".
Candidate commit_at(const std::string& written) {
    url::Parts parts = url::Parts::of(after(written, "git+"));
    Candidate candidate{.direct = true};
    candidate.subdirectory = path::normal(field_of(parts.query + "&" + parts.fragment, "subdirectory"));
    candidate.commit = parts.fragment;
    if (const size_t at = parts.path.rfind('@'); at != std::string::npos) {
        if (candidate.commit.empty() || !is_lower_hex(candidate.commit)) {
            candidate.commit = parts.path.substr(at + 1);
        }
        parts.path.erase(at);
    }
    parts.query.clear();
    parts.fragment.clear();
    candidate.location = url::locate(parts.text(), "/");
    if (candidate.commit.empty()) {
        candidate.commit = "none";
    }
    return candidate;
}

} // namespace

void CandidateFile::add_hash(std::string_view algorithm, std::string_view digits, const std::string& origin) {
    const std::string kind = lower(algorithm);
    if (digits.empty() || hash_digits(kind) == 0) {
        return;
    }
    if (digits.size() != hash_digits(kind) || !is_lower_hex(lower(digits))) {
        throw mistake(origin, fmt::format("'{}' is no {} hash", digits, kind),
                      "let the tool that made this file write it again");
    }
    if (kind == "sha256") {
        sha256 = Digest::from_hex(lower(digits));
    } else {
        other_hashes.push_back(kind + ":" + lower(digits));
    }
}

Candidate candidate_at(const std::string& written, const std::string& folder, const std::string& origin) {
    Candidate candidate;
    if (written.starts_with("git+")) {
        candidate = commit_at(written);
        candidate.origin = origin;
        return candidate;
    }
    const bool is_marked_direct = written.starts_with("direct+");
    const std::string plain(before(is_marked_direct ? after(written, "+") : written, "#"));
    const std::string location = url::locate(plain, folder);
    CandidateFile file{.name = url::file_name(location), .location = location};
    const bool is_file = file.is_wheel() || contains(file.name, ".tar.") || file.name.ends_with(".zip");
    candidate.origin = origin;
    if (!is_file && !url::is_remote(location)) {
        candidate.direct = true;
        candidate.location = location;
        return candidate;
    }
    for (const auto& hash : url::hashes_in(written)) {
        file.add_hash(before(hash, ":"), after(hash, ":"), origin);
    }
    candidate.direct = is_marked_direct;
    candidate.files = {file};
    return candidate;
}

void check_candidate(const Candidate& candidate) {
    const auto require = [&](bool holds, std::string_view what, std::string_view text) {
        if (!holds) {
            throw mistake(candidate.origin, fmt::format("'{}' cannot be {}", text, what),
                          "let the tool that made this file write it again");
        }
    };
    require(is_one_name(candidate.name), "a package's name", candidate.name);
    require(candidate.version.empty() || is_one_name(candidate.version), "a version", candidate.version);
    require(candidate.subdirectory.empty() || path::is_safe(candidate.subdirectory), "a subdirectory",
            candidate.subdirectory);
    const bool is_commit = candidate.commit.size() >= shortest_commit && is_lower_hex(candidate.commit);
    require(candidate.commit.empty() || is_commit, "a locked git commit", candidate.commit);
    for (const CandidateFile& file : candidate.files) {
        require(is_one_name(file.name), "a file's name", file.name);
    }
}

Error unknown_format_version(const std::string& origin, std::string_view version, std::string_view known) {
    return mistake(origin, fmt::format("its format has version {}, and envpack reads {}", version, known),
                   "use a newer envpack, or lock the project with a release of its tool that writes that");
}

Error unknown_selection(const std::string& file, std::string_view kind, std::string_view name,
                        const Strings& known) {
    std::string hint = "it has none: leave that out";
    if (!known.empty()) {
        hint = fmt::format("it has {}", join(known, ", "));
    }
    return {Exit::usage, fmt::format("cannot use {}: it has no {} '{}'", file, kind, name), hint};
}

} // namespace envpack
