#include "manifest/foreign/uv_settings.hpp"

#include "base/process.hpp"
#include "fetch/url.hpp"
#include "fetch/url_parts.hpp"

namespace envpack {
namespace {

void add_index_table(UvIndexes& indexes, const Yaml& table, const std::string& folder) {
    const std::string name = table["name"].text();
    const std::string location =
        with_login_variables(url::locate(table["url"].required_text(), folder), "UV_INDEX_", name);
    if (table["format"].text() == "flat") {
        add_unique(indexes.find_links, location);
        return;
    }
    indexes.named.push_back({.name = name, .location = location});
    if (table["explicit"].text() == "true") {
        return;
    }
    if (table["default"].text() != "true") {
        add_unique(indexes.extra, location);
    } else if (indexes.main.empty()) {
        indexes.main = location;
    }
}

} // namespace

UvIndexes read_uv_indexes(const Yaml& settings, const std::string& folder) {
    UvIndexes indexes;
    for (const Yaml& section : {settings["pip"], settings}) {
        for (const Yaml& table : section["index"].items()) {
            add_index_table(indexes, table, folder);
        }
        if (indexes.main.empty() && !section["index-url"].is_absent()) {
            indexes.main = url::locate(section["index-url"].text(), folder);
        }
        for (const auto& location : section["extra-index-url"].texts()) {
            add_unique(indexes.extra, url::locate(location, folder));
        }
        for (const auto& location : section["find-links"].texts()) {
            add_unique(indexes.find_links, url::locate(location, folder));
        }
    }
    return indexes;
}

std::string with_login_variables(const std::string& location, std::string_view variables_start,
                                 std::string_view name) {
    url::Parts parts = url::Parts::of(location);
    if (name.empty() || !url::is_remote(location) || !parts.login.empty()) {
        return location;
    }
    const std::string start = std::string(variables_start) + upper(join(words(name, "-._ "), "_"));
    for (const auto& [ending, lead] : {std::pair{"_USERNAME", ""}, std::pair{"_PASSWORD", ":"}}) {
        if (!variable((start + ending).c_str()).empty()) {
            parts.login += fmt::format("{}${{{}{}}}", lead, start, ending);
        }
    }
    return parts.text();
}

} // namespace envpack
