#include "manifest/requirement.hpp"

#include "base/fs.hpp"
#include "base/hash.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";

constexpr size_t wheel_name_fields = 5; // name-version-python-abi-platform.whl

std::string_view leading_name(std::string_view text) {
    return text.substr(0, text.find_first_not_of(name_letters));
}

bool is_package_file(std::string_view text) {
    return text.ends_with(".whl") || text.ends_with(".tar.gz") || text.ends_with(".zip") ||
           text.ends_with(".tar.bz2");
}

bool is_location(std::string_view text) {
    const std::string_view after_name = text.substr(leading_name(text).size());
    const bool starts_as_path = text.starts_with('.') || text.starts_with('~') || text.starts_with("${") ||
                                after_name.starts_with('/');
    const bool starts_as_url = after_name.starts_with(':') || text.starts_with("git+");
    if (starts_as_path || starts_as_url) {
        return true;
    }
    const bool has_name_and_location = contains(text, "@");
    return !has_name_and_location && (contains(text, "/") || is_package_file(before(text, "[")));
}

std::string normal_extras(std::string_view list) {
    Strings extras;
    for (const auto& extra : words(list, "[], \t")) {
        add_unique(extras, normal_name(extra));
    }
    std::sort(extras.begin(), extras.end());
    return extras.empty() ? "" : "[" + join(extras, ",") + "]";
}

bool is_version(const std::string& text) {
    return text.find_first_of("0123456789v") == 0 && percent_encode(text, ".*+!_-") == text;
}

std::string normal_specifier(std::string_view text, const Requirement& requirement) {
    const std::string compact = lower(join(words(text, " \t()"), ""));
    Strings clauses = words(compact, ",");
    for (const auto& clause : clauses) {
        const std::string sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
        const std::string version = clause.substr(sign.size());
        const auto wrong = [&](std::string_view cause, std::string_view better) {
            return mistake(requirement.origin, fmt::format("'{}{}' {}", requirement.name, text, cause),
                           fmt::format("write {}{}", requirement.name, better));
        };
        if (const Strings names = url::variables_in(text); !names.empty()) {
            throw mistake(requirement.origin, fmt::format("the variable {} has no value here", names[0]),
                          "export it; outside a URL, only a requirements file can use a variable");
        }
        if (!is_version(version)) {
            throw wrong("is not a package with a version", "==1.2.3, one package to a line");
        }
        if (version.ends_with(".x")) {
            throw wrong("has an x for a number, which pip does not know",
                        "==" + version.substr(0, version.size() - 1) + "*");
        }
        if (!has({"==", "!=", "<", ">", "<=", ">=", "~=", "==="}, sign)) {
            throw wrong("has no comparison that pip knows", "==" + version);
        }
    }
    std::sort(clauses.begin(), clauses.end());
    return join(clauses, ",");
}

/// `pip freeze` in a conda environment names the folder in which each package was once built.
void replace_vanished_path(Requirement& requirement) {
    const Strings fields = split(path::name(requirement.location), '-');
    if (requirement.location.ends_with(".whl") && fields.size() >= wheel_name_fields) {
        requirement.specifier = "==" + lower(fields[1]);
    }
    report::warn(fmt::format("{}: {} is on another machine, so {}{} comes from the index", requirement.origin,
                             requirement.location, requirement.name, requirement.specifier),
                 requirement.specifier.empty() ? "`pip list --format=freeze` keeps the versions" : "");
    requirement.location.clear();
    requirement.hashes.clear(); // of that machine's own build
    requirement.other_hashes.clear();
}

/// `hash` is "ALGORITHM:DIGITS".
void add_hash(Requirement& requirement, const std::string& hash) {
    if (hash.starts_with("sha256:")) {
        requirement.hashes.emplace_back(after(hash, ":"));
    } else {
        requirement.other_hashes.push_back(hash);
    }
}

bool is_hash(std::string_view text) {
    const std::string_view digits = after(text, ":");
    return !digits.empty() && digits.size() == hash_digits(before(text, ":")) &&
           digits.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void set_location(Requirement& requirement, std::string_view written, const std::string& folder) {
    const std::string text = url::with_encoded_login(written);
    for (const auto& field : words(after(text, "#"), "&")) {
        if (field.starts_with("egg=") && requirement.name.empty()) {
            requirement.name = normal_name(leading_name(after(field, "=")));
            const std::string_view extras = before(after(field, "["), "]");
            requirement.extras = normal_extras(extras);
        }
    }
    requirement.location = text.starts_with("git+") ? text : url::locate(text, folder);
    if (text.starts_with("${") && !contains(text, "://")) {
        requirement.choosing_variables = url::variables_in(url::redacted(requirement.location));
        std::erase_if(requirement.choosing_variables, url::is_login_parameter);
    }
    for (const auto& hash : url::hashes_in(text)) {
        add_hash(requirement, hash);
    }
    if (!requirement.is_local() || fs::exists(requirement.location)) {
        return;
    }
    if (requirement.name.empty() || !text.starts_with("file:")) {
        throw mistake(requirement.origin, fmt::format("there is no file or folder {}", requirement.location),
                      "a relative path starts at the folder of the file that gives it");
    }
    replace_vanished_path(requirement);
}

/// Removes the options that may follow a requirement.
std::string take_hashes(std::string_view text, Requirement& requirement) {
    const std::string line = replace_all(text, "\t", " ");
    const std::string_view head = before(line, " --");
    const std::string tail = join(words(line.substr(head.size())), " ");
    for (const auto& option : words(replace_all(tail, "--hash ", "--hash="))) {
        const std::string value = lower(after(option, "="));
        if (!option.starts_with("--hash=") || !is_hash(value)) {
            throw mistake(
                requirement.origin, fmt::format("cannot use '{}' after a requirement", option),
                "only --hash=sha256:DIGITS may follow one, or the same with sha384 or sha512; an index "
                "goes on a line of its own");
        }
        add_hash(requirement, value);
    }
    return std::string(trim(head));
}

/// "./project[extra]", or a URL.
void read_bare_location(std::string_view body, const std::string& folder, Requirement& requirement) {
    std::string_view location = body;
    if (body.ends_with(']') && !contains(body, "#")) {
        location = body.substr(0, body.rfind('['));
        requirement.extras = normal_extras(body.substr(location.size()));
    }
    set_location(requirement, location, folder);
}

/// "name[extra]==1.0", or "name @ location".
void read_named_requirement(std::string_view body, const std::string& folder, Requirement& requirement) {
    requirement.name = normal_name(leading_name(body));
    std::string_view rest = body.substr(leading_name(body).size());
    if (requirement.name.empty() || !is_ascii(before(rest, "@"))) {
        throw mistake(requirement.origin, fmt::format("'{}' is not a requirement", body),
                      "write one such as numpy==1.26.4, in ASCII letters and signs; a comment starts with #");
    }
    if (trim(rest).starts_with('[')) {
        requirement.extras = normal_extras(before(rest, "]"));
        rest = after(rest, "]");
    }
    if (trim(rest).starts_with('@')) {
        set_location(requirement, trim(after(rest, "@")), folder);
    } else {
        requirement.specifier = normal_specifier(rest, requirement);
    }
}

bool is_sign(char letter) {
    return std::string_view("<>=!~,|[").find(letter) != std::string_view::npos;
}

/// In a match spec, a blank separates the version from the build, unless it stands beside a sign.
std::string without_idle_blanks(std::string_view text) {
    std::string result;
    for (const auto& word : words(text)) {
        const bool beside_sign = is_sign(word.front()) || (!result.empty() && is_sign(result.back()));
        if (!beside_sign) {
            result += ' ';
        }
        result += word;
    }
    return result;
}

} // namespace

std::string Requirement::line(std::string_view where) const {
    std::string start;
    if (location.empty()) {
        start = name + extras + specifier;
    } else if (name.empty()) {
        start = std::string(where) + extras;
    } else {
        start = fmt::format("{}{} @ {}", name, extras, where);
    }
    return marker.empty() ? start : start + " ; " + marker;
}

Requirement parse_requirement(std::string_view text, const std::string& folder, const std::string& origin) {
    Requirement requirement{.origin = origin};
    const std::string line = take_hashes(text, requirement);
    const std::string_view separator = contains(line, "://") ? "; " : ";"; // a URL may hold a semicolon
    const std::string_view body = trim(before(line, separator));
    const std::string marker = replace_all(after(line, separator), "\"", "'");
    requirement.marker = join(words(marker), " ");
    if (contains(line, "\n") || line.starts_with('-')) {
        throw mistake(origin, fmt::format("'{}' is not one requirement", line),
                      "options such as -r and -i belong in a requirements file");
    }
    if (is_location(body)) {
        read_bare_location(body, folder, requirement);
    } else {
        read_named_requirement(body, folder, requirement);
    }
    return requirement;
}

MatchSpec parse_match_spec(std::string_view text, const std::string& origin) {
    MatchSpec spec{.origin = origin};
    if (contains(text, "::")) {
        spec.channel = trim(before(text, "::"));
        text = trim(after(text, "::"));
    }
    if (text.ends_with(".conda") || text.ends_with(".tar.bz2")) {
        throw mistake(origin, fmt::format("'{}' is a file, not a package's name", text),
                      "list it under `archives`");
    }
    spec.name = lower(leading_name(text));
    if (spec.name.empty() || spec.name[0] == '-' || !is_ascii(text) || contains(text, "\n")) {
        throw mistake(origin, fmt::format("'{}' is not a conda package", text),
                      "write one such as cudatoolkit=11.8");
    }
    const std::string_view rest = text.substr(spec.name.size());
    if (contains(rest, "[") && (!contains(after(rest, "["), "=") || contains(rest, "extras"))) {
        throw mistake(origin, fmt::format("'{}' has extras, which conda packages lack", text),
                      "list the extra packages too, or move it to `pip`");
    }
    spec.rest = without_idle_blanks(rest);
    if (lower(spec.rest).ends_with(".x")) {
        throw mistake(origin, fmt::format("'{}' has an x for a number, which conda does not know", text),
                      fmt::format("write {}{}*", spec.name, spec.rest.substr(0, spec.rest.size() - 1)));
    }
    return spec;
}

} // namespace envpack
