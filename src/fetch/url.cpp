#include "fetch/url.hpp"

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

#include <memory>

#include <curl/curl.h>

namespace envpack::url {
namespace {

/// What is done to a variable's value.
enum class Encoding { none, percent };

/// An `href` attribute's value is looked for within this many bytes.
constexpr size_t longest_attribute = 4096;

/// "user:password@host:port"
std::string_view authority(std::string_view url) {
    const std::string_view past_scheme = after(url, "://");
    return before(past_scheme, "/");
}

/// Replaces each ${VAR} in `text`, which is a part of `url`.
std::string expand_variables(std::string_view text, Encoding encoding, std::string_view url) {
    std::string result(text);
    for (const auto& name : variables_in(text)) {
        std::string value = variable(name.c_str());
        if (value.empty()) {
            throw Error(Exit::usage, fmt::format("cannot use {}: the variable {} is not set", url, name),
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

/// `reference` as an absolute URL; nothing if it is malformed.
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

/// The value in `= "value"`, `= 'value'` or `= value`; nothing if `html` starts with none of these.
std::optional<std::string_view> attribute_value(std::string_view html) {
    html = trim(html);
    if (!html.starts_with('=')) {
        return std::nullopt;
    }
    const std::string_view value = trim(html.substr(1));
    if (value.starts_with('"') || value.starts_with('\'')) {
        const std::string_view quote = value.substr(0, 1);
        return before(value.substr(1), quote);
    }
    return value.substr(0, value.find_first_of(" >"));
}

/// Decodes those HTML entities that package indexes put in links.
std::string decode_entities(std::string_view text) {
    std::string decoded = replace_all(text, "&#43;", "+");
    decoded = replace_all(decoded, "&#x2B;", "+");
    return replace_all(decoded, "&amp;", "&");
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
    if (text.starts_with("${") && !contains(text, "://")) { // only its value tells a URL from a path
        location = expand_variables(text, Encoding::none, text);
    }
    if (is_remote(location) && contains(location, "://")) {
        return location;
    }
    return path::normal(path::join(folder, local_path(location)));
}

std::string from_path(std::string_view path) {
    return "file://" + percent_encode(path, "/-._~");
}

std::string join(std::string_view location, std::string_view child) {
    if (!is_remote(location)) {
        return path::join(location, child);
    }
    return path::join(location, percent_encode(child, "/-._~!"));
}

std::string file_name(std::string_view location) {
    if (!contains(location, "://")) {
        return std::string(path::name(trim(location, "/")));
    }
    const std::string_view without_query = location.substr(0, location.find_first_of("?#"));
    const std::string_view encoded = path::name(trim(without_query, "/"));
    return percent_decode(encoded);
}

std::string_view user_info(std::string_view url) {
    const std::string_view all = authority(url);
    const size_t sign = all.rfind('@');
    return sign == std::string_view::npos ? std::string_view() : all.substr(0, sign);
}

std::string_view host_and_port(std::string_view url) {
    const std::string_view all = authority(url);
    const size_t sign = all.rfind('@');
    return sign == std::string_view::npos ? all : all.substr(sign + 1);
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

Strings variables_in(std::string_view text) {
    Strings names;
    for (std::string_view rest = after(text, "${"); contains(rest, "}"); rest = after(rest, "${")) {
        add_unique(names, std::string(before(rest, "}")));
    }
    return names;
}

std::string expand(std::string_view url) {
    const std::string_view user = user_info(url);
    if (user.empty()) {
        return expand_variables(url, Encoding::none, url);
    }
    const auto user_start = static_cast<size_t>(user.data() - url.data());
    const std::string_view rest = url.substr(user_start + user.size());
    std::string result(url.substr(0, user_start));
    result += expand_user_info(user, url);
    result += expand_variables(rest, Encoding::none, url);
    return result;
}

Strings links_in(std::string_view html, const std::string& page_url) {
    constexpr std::string_view href = "href";
    const std::string folded = lower(html);
    Strings links;
    for (size_t at = folded.find(href); at != std::string::npos; at = folded.find(href, at + href.size())) {
        const auto value = attribute_value(html.substr(at + href.size(), longest_attribute));
        if (!value) {
            continue;
        }
        const std::string target = decode_entities(*value);
        if (auto link = resolve(page_url, before(target, "#"))) {
            links.push_back(std::move(*link));
        }
    }
    return links;
}

} // namespace envpack::url
