#include "fetch/index_page.hpp"

#include "base/json.hpp"
#include "fetch/url.hpp"

#include <map>

namespace envpack {
namespace {

using Attributes = std::map<std::string, std::string>;

constexpr std::string_view html_blanks = " \t\r\n";

/// Those that indexes use. The ampersand comes last, so that nothing is decoded twice.
const std::vector<std::pair<std::string_view, std::string_view>> entities{
    {"&lt;", "<"},  {"&gt;", ">"},   {"&quot;", "\""}, {"&#60;", "<"},  {"&#62;", ">"},
    {"&#43;", "+"}, {"&#x2B;", "+"}, {"&#61;", "="},   {"&#x3D;", "="}, {"&amp;", "&"}};

std::string decode_entities(std::string_view text) {
    std::string decoded(text);
    if (contains(text, '&')) {
        for (const auto& [entity, letter] : entities) {
            decoded = replace_all(decoded, entity, letter);
        }
    }
    return decoded;
}

std::string html_attribute(std::string_view name, std::string_view value) {
    if (value.empty()) {
        return {};
    }
    return fmt::format(" {}=\"{}\"", name, replace_all(replace_all(value, "&", "&amp;"), "\"", "&quot;"));
}

/// Removes the start of `html`, up to any of these letters.
std::string_view take_until(std::string_view& html, std::string_view letters) {
    const std::string_view taken = html.substr(0, html.find_first_of(letters));
    html.remove_prefix(taken.size());
    return taken;
}

void skip_any(std::string_view& html, std::string_view letters) {
    html.remove_prefix(std::min(html.find_first_not_of(letters), html.size()));
}

/// Removes the attributes that follow a tag's name.
Attributes take_attributes(std::string_view& html) {
    Attributes attributes;
    for (skip_any(html, " \t\r\n/="); !html.empty() && !html.starts_with('>'); skip_any(html, " \t\r\n/=")) {
        std::string& value = attributes[lower(take_until(html, " \t\r\n=>"))];
        skip_any(html, html_blanks);
        if (!html.starts_with('=')) {
            continue;
        }
        html.remove_prefix(1);
        skip_any(html, html_blanks);
        if (!html.starts_with('"') && !html.starts_with('\'')) {
            value = decode_entities(take_until(html, " \t\r\n>"));
            continue;
        }
        const std::string_view quote = html.substr(0, 1);
        value = decode_entities(before(html.substr(1), quote));
        html = after(html.substr(1), quote);
    }
    return attributes;
}

std::optional<PageLink> link_to(std::string_view reference, const std::string& base) {
    const std::optional<std::string> location = url::resolve(base, before(reference, "#"));
    if (!location) {
        return std::nullopt;
    }
    return PageLink{
        .location = *location, .file = url::file_name(*location), .hash = std::string(after(reference, "#"))};
}

std::vector<PageLink> links_in_html(std::string_view html, std::string base) {
    std::vector<PageLink> links;
    while (contains(html, '<')) {
        html = after(html, "<");
        const std::string tag = lower(take_until(html, " \t\r\n<>"));
        if (tag != "a" && tag != "base") {
            continue;
        }
        Attributes attributes = take_attributes(html);
        std::optional<PageLink> link = link_to(attributes["href"], base);
        if (!link || attributes["href"].empty()) {
            continue;
        }
        if (tag == "base") {
            base = link->location;
            continue;
        }
        link->is_yanked = attributes.contains("data-yanked");
        link->requires_python = attributes["data-requires-python"];
        link->upload_time = attributes["data-upload-time"];
        const std::string metadata = attributes["data-core-metadata"] + attributes["data-dist-info-metadata"];
        link->has_metadata = !metadata.empty() && !metadata.starts_with("false");
        links.push_back(std::move(*link));
    }
    return links;
}

/// PEP 691 has `true`, a reason or hashes for yes.
bool says_yes(const Json& value) {
    return !value.is_null() && value != false;
}

std::vector<PageLink> links_in_json(const Json& page, const std::string& base) {
    std::vector<PageLink> links;
    for (const Json& file : member_of(page, "files")) {
        std::optional<PageLink> link = link_to(string_at(file, "url"), base);
        if (!link) {
            continue;
        }
        link->file = string_at(file, "filename");
        if (const std::string digits = string_at(member_of(file, "hashes"), "sha256"); !digits.empty()) {
            link->hash = "sha256=" + digits;
        }
        link->requires_python = string_at(file, "requires-python");
        link->upload_time = string_at(file, "upload-time");
        link->has_metadata = says_yes(member_of(file, "core-metadata"));
        link->is_yanked = says_yes(member_of(file, "yanked"));
        links.push_back(std::move(*link));
    }
    return links;
}

} // namespace

std::vector<PageLink> links_on_page(std::string_view text, const std::string& page_url) {
    if (!trim(text).starts_with('{')) {
        return links_in_html(text, page_url);
    }
    try {
        return read_json(text, "an index's page", Exit::failure,
                         [&](const Json& page) { return links_in_json(page, page_url); });
    } catch (const Error&) {
        return {};
    }
}

std::string page_of_links(const std::vector<PageLink>& links) {
    std::string html = "<!DOCTYPE html>\n";
    for (const PageLink& link : links) {
        std::string target = url::is_remote(link.location) ? link.location : url::from_path(link.location);
        if (!link.hash.empty()) {
            target += "#" + link.hash;
        }
        html += "<a" + html_attribute("href", target);
        html += html_attribute("data-requires-python", link.requires_python);
        html += html_attribute("data-upload-time", link.upload_time);
        html += html_attribute("data-core-metadata", link.has_metadata ? "true" : "");
        html += html_attribute("data-yanked", link.is_yanked ? "true" : "");
        html += "></a>\n";
    }
    return html;
}

} // namespace envpack
