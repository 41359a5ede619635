#include "fetch/url.hpp"

#include "base/error.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

#include <memory>

#include <curl/curl.h>

namespace envpack::url {
namespace {

std::string_view authority(std::string_view url) {
    return before(after(url, "://"), "/");
}

std::string expanded(std::string_view text, bool encode, std::string_view url) {
    std::string result(text);
    for (const auto& name : variables_in(text)) {
        const std::string value = variable(name.c_str());
        if (value.empty()) {
            throw Error(Exit::usage, fmt::format("cannot use {}: the variable {} is not set", url, name),
                        fmt::format("export {}=..., and run the command again", name));
        }
        result = replace_all(result, "${" + name + "}", encode ? percent_encode(value, "-._~") : value);
    }
    return result;
}

std::string resolve(const std::string& base, const std::string& reference) {
    if (contains(before(reference, "?"), "://")) {
        return reference;
    }
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    if (curl_url_set(parsed.get(), CURLUPART_URL, base.c_str(), 0) != CURLUE_OK ||
        curl_url_set(parsed.get(), CURLUPART_URL, replace_all(reference, " ", "%20").c_str(), 0) !=
            CURLUE_OK ||
        curl_url_get(parsed.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
        return {};
    }
    return std::unique_ptr<char, void (*)(void*)>(text, curl_free).get();
}

} // namespace

bool is_remote(std::string_view location) {
    return (contains(location, "://") || location.starts_with("${")) && !location.starts_with("file:");
}

std::string locate(std::string_view text, std::string_view folder) {
    const std::string whole =
        is_remote(text) && !contains(text, "://") ? expanded(text, false, text) : std::string(text);
    if (is_remote(whole) && contains(whole, "://")) {
        return whole;
    }
    text = whole;
    std::string local =
        text.starts_with("file:")
            ? percent_decode(before(after(text, text.starts_with("file://") ? "://" : ":"), "#"))
            : std::string(text);
    if (local.starts_with("~/")) {
        local = variable("HOME") + local.substr(1);
    }
    return path::normal(path::join(folder, local));
}

std::string from_path(std::string_view path) {
    return "file://" + percent_encode(path, "/-._~");
}

std::string join(std::string_view location, std::string_view child) {
    return path::join(location, is_remote(location) ? percent_encode(child, "/-._~!") : std::string(child));
}

std::string file_name(std::string_view location) {
    if (!contains(location, "://")) {
        return std::string(path::name(trim(location, "/")));
    }
    return percent_decode(path::name(trim(before(before(location, "#"), "?"), "/")));
}

std::string_view user_info(std::string_view url) {
    const size_t sign = authority(url).rfind('@');
    return sign == std::string_view::npos ? std::string_view() : authority(url).substr(0, sign);
}

std::string origin(std::string_view url) {
    const std::string_view all = authority(url);
    return fmt::format("{}://{}", lower(before(url, "://")), all.substr(all.rfind('@') + 1));
}

std::string host(std::string_view url) {
    return lower(before(after(origin(url), "://"), ":"));
}

Strings variables_in(std::string_view text) {
    Strings names;
    for (text = after(text, "${"); contains(text, "}"); text = after(text, "${")) {
        add_unique(names, std::string(before(text, "}")));
    }
    return names;
}

std::string expand(std::string_view url) {
    const std::string_view user = user_info(url);
    if (user.empty()) {
        return expanded(url, false, url);
    }
    const auto start = static_cast<size_t>(user.data() - url.data());
    // A lone ${VAR} may hold both parts.
    const std::string both = expanded(user, true, url);
    const size_t colon = contains(both, ":") ? std::string::npos : both.find("%3A");
    return std::string(url.substr(0, start)) +
           (colon == std::string::npos ? both : both.substr(0, colon) + ":" + both.substr(colon + 3)) +
           expanded(url.substr(start + user.size()), false, url);
}

Strings links_in(std::string_view html, const std::string& page_url) {
    Strings links;
    const std::string folded = lower(html);
    for (size_t at = 0; (at = folded.find("href", at)) != std::string::npos;) {
        at += 4;
        std::string_view rest = trim(html.substr(at, 4096));
        if (!rest.starts_with('=')) {
            continue;
        }
        rest = trim(rest.substr(1));
        const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
        const std::string_view target =
            quoted ? before(rest.substr(1), rest.substr(0, 1)) : rest.substr(0, rest.find_first_of(" >"));
        const std::string plain =
            replace_all(replace_all(replace_all(target, "&#43;", "+"), "&#x2B;", "+"), "&amp;", "&");
        if (std::string link = resolve(page_url, std::string(before(plain, "#"))); !link.empty()) {
            links.push_back(std::move(link));
        }
    }
    return links;
}

} // namespace envpack::url
