#include "fetch/url.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url_parts.hpp"

#include <algorithm>
#include <memory>

#include <curl/curl.h>

namespace envpack::url {
namespace {

/// What is done to a variable's value.
enum class Encoding { none, percent };

/// Replaces each ${VAR} in `text`, which is a part of `url`.
std::string expand_variables(std::string_view text, Encoding encoding, std::string_view url) {
    std::string result(text);
    for (const auto& name : variables_in(text)) {
        std::string value = variable(name.c_str());
        if (value.empty()) {
            throw Error(Exit::usage,
                        fmt::format("cannot use {}: the variable {} is not set", redacted(url), name),
                        fmt::format("export {}=..., and run the command again", name));
        }
        if (encoding == Encoding::percent) {
            value = percent_encode(value, "-._~");
        }
        result = replace_all(result, "${" + name + "}", value);
    }
    return result;
}

std::string expand_user_info(std::string_view user, std::string_view url) {
    std::string expanded = expand_variables(user, Encoding::percent, url);
    // A lone ${VAR} may hold "user:password", and that colon must not stay encoded.
    constexpr std::string_view encoded_colon = "%3A";
    const size_t colon = expanded.find(encoded_colon);
    if (colon != std::string::npos && !contains(expanded, ":")) {
        expanded.replace(colon, encoded_colon.size(), ":");
    }
    return expanded;
}

/// The path in a file: URL, or a path with its "~" expanded.
std::string local_path(std::string_view location) {
    std::string local(location);
    if (location.starts_with("file:")) {
        const std::string_view encoded = after(location, location.starts_with("file://") ? "://" : ":");
        local = percent_decode(before(encoded, "#"));
    }
    if (local.starts_with("~/")) {
        local.replace(0, 1, variable("HOME"));
    }
    return local;
}

/// For text that starts with a variable, since only the value tells a URL from a path. In a URL, the later
/// variables may be secrets, so they stay, but for those in the file's name.
std::string expand_start(std::string_view text) {
    if (!contains(text, "}")) {
        return std::string(text);
    }
    const std::string_view rest = after(text, "}");
    const std::string start =
        expand_variables(text.substr(0, text.size() - rest.size()), Encoding::none, text);
    const size_t query = std::min(rest.find('?'), rest.size());
    const size_t slash = rest.rfind('/', query);
    if (!contains(start, "://") || start.starts_with("file:")) {
        return expand_variables(text, Encoding::none, text);
    }
    const size_t name = slash == std::string_view::npos ? 0 : slash;
    return fmt::format("{}{}{}{}", start, rest.substr(0, name),
                       expand_variables(rest.substr(name, query - name), Encoding::none, text),
                       rest.substr(query));
}

} // namespace

bool is_remote(std::string_view location) {
    if (location.starts_with("file:")) {
        return false;
    }
    return contains(location, "://") || location.starts_with("${");
}

std::string locate(std::string_view text, std::string_view folder) {
    std::string location(text);
    if (text.starts_with("${") && !contains(text, "://")) {
        location = expand_start(text);
    }
    if (is_remote(location) && contains(location, "://")) {
        return with_encoded_login(location);
    }
    return path::normal(path::join(folder, local_path(location)));
}

std::string with_encoded_login(std::string_view url) {
    Parts parts = Parts::of(url);
    if (parts.login.find_first_of("/?#@") == std::string::npos) {
        return std::string(url);
    }
    for (const std::string_view sign : {"/", "?", "#", "@"}) {
        parts.login = replace_all(parts.login, sign, percent_encode(sign, ""));
    }
    return parts.text();
}

std::string from_path(std::string_view path) {
    return "file://" + percent_encode(path, "/-._~");
}

std::string join(std::string_view location, std::string_view child) {
    if (!is_remote(location)) {
        return path::join(location, child);
    }
    const std::string_view address = location.substr(0, location.find_first_of("?#"));
    const std::string_view query = before(location.substr(address.size()), "#");
    return path::join(address, percent_encode(child, "/-._~!")).append(query);
}

std::string file_name(std::string_view location) {
    if (!contains(location, "://")) {
        return std::string(path::name(trim(location, "/")));
    }
    const std::string_view without_query = location.substr(0, location.find_first_of("?#"));
    const std::string_view encoded = path::name(trim(without_query, "/"));
    return percent_decode(encoded);
}

std::string host_and_port(std::string_view url) {
    return Parts::of(url).host;
}

std::string scheme(std::string_view url) {
    return lower(before(url, "://"));
}

std::string origin(std::string_view url) {
    return fmt::format("{}://{}", scheme(url), host_and_port(url));
}

std::string host(std::string_view url) {
    return lower(before(host_and_port(url), ":"));
}

Strings hashes_in(std::string_view url) {
    Strings hashes;
    for (const auto& field : words(lower(after(url, "#")), "&")) {
        if (hash_digits(before(field, "=")) != 0 && contains(field, "=")) {
            hashes.push_back(fmt::format("{}:{}", before(field, "="), after(field, "=")));
        }
    }
    return hashes;
}

std::string git_repository(std::string_view location) {
    Parts parts = Parts::of(after(location, "git+"));
    parts.path = parts.path.substr(0, parts.path.rfind('@'));
    parts.fragment.clear();
    return parts.text();
}

Strings variables_in(std::string_view text) {
    Strings names;
    for (std::string_view rest = after(text, "${"); contains(rest, "}"); rest = after(rest, "${")) {
        add_unique(names, std::string(before(rest, "}")));
    }
    return names;
}

std::string with_braced_variables(std::string_view text) {
    constexpr std::string_view name_signs = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    std::string result(before(text, "$"));
    while (contains(text, "$")) {
        text = after(text, "$");
        const std::string name(text.substr(0, text.find_first_not_of(name_signs)));
        result += variable(name.c_str()).empty() ? "$" + name : "${" + name + "}";
        result += before(text.substr(name.size()), "$");
    }
    return result;
}

bool can_expand(std::string_view url) {
    const auto is_unset = [](const std::string& name) { return variable(name.c_str()).empty(); };
    return std::ranges::none_of(variables_in(url), is_unset);
}

std::string expand(std::string_view url) {
    Parts parts = Parts::of(url);
    parts.login = expand_user_info(parts.login, url);
    for (std::string* part : {&parts.scheme, &parts.host, &parts.path, &parts.query, &parts.fragment}) {
        *part = expand_variables(*part, Encoding::none, url);
    }
    return parts.text();
}

std::optional<std::string> resolve(const std::string& base, std::string_view reference) {
    if (contains(before(reference, "?"), "://")) {
        return std::string(reference);
    }
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    // libcurl takes each URL that is set as relative to the one before.
    for (const std::string& next : {base, replace_all(reference, " ", "%20")}) {
        if (curl_url_set(parsed.get(), CURLUPART_URL, next.c_str(), 0) != CURLUE_OK) {
            return std::nullopt;
        }
    }
    char* text = nullptr;
    if (curl_url_get(parsed.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
        return std::nullopt;
    }
    const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
    return owned.get();
}

} // namespace envpack::url
