#include "package/metadata.hpp"

#include "base/path.hpp"

namespace envpack {
namespace {

/// The lines before the first blank one, where the description starts.
Strings header_lines(std::string_view text) {
    const std::string unix_text = replace_all(text, "\r\n", "\n");
    return split(before(unix_text, "\n\n"), '\n');
}

/// The last field of each "Classifier: License :: OSI Approved :: MIT License".
std::string classified_license(std::string_view text) {
    constexpr std::string_view separator = "::";
    Strings names;
    for (const std::string_view line : header_lines(text)) {
        if (line.starts_with("Classifier: License ::") && !line.ends_with("OSI Approved")) {
            const std::string_view last_field = line.substr(line.rfind(separator) + separator.size());
            names.emplace_back(trim(last_field));
        }
    }
    return join(names, "; ");
}

std::string license_of(std::string_view text) {
    std::string license = header_value(text, "License-Expression");
    if (license.empty()) {
        license = header_value(text, "License");
    }
    // Some put the licence's whole text there, and its first line names nothing.
    if (license.empty() || license == "UNKNOWN" || license.starts_with("Copyright")) {
        return classified_license(text);
    }
    return license;
}

bool concerns_extra(std::string_view line) {
    if (line.starts_with("Requires-Dist:")) {
        const std::string_view marker = after(line, ";");
        return contains(marker, "extra");
    }
    return line.starts_with("Provides-Extra:");
}

} // namespace

std::string normal_name(std::string_view name) {
    return join(words(lower(name), "-_."), "-");
}

bool is_installed_metadata(std::string_view path) {
    for (const std::string_view ending :
         {".dist-info/METADATA", ".egg-info/PKG-INFO", ".egg/EGG-INFO/PKG-INFO", ".egg-info"}) {
        if (path.ends_with(ending)) {
            const std::string_view distribution = path.substr(0, path.size() - ending.size());
            return path::name(path::parent(distribution)) == site_packages_name;
        }
    }
    return false;
}

std::string header_value(std::string_view text, std::string_view key) {
    for (const auto& line : header_lines(text)) {
        if (lower(before(line, ":")) == lower(key)) {
            return std::string(trim(after(line, ":")));
        }
    }
    return {};
}

Distribution parse_metadata(std::string_view text) {
    Distribution distribution{.name = normal_name(header_value(text, "Name")),
                              .version = header_value(text, "Version"),
                              .license = license_of(text)};
    for (std::string& line : header_lines(text)) {
        if (concerns_extra(line)) {
            distribution.extras.push_back(std::move(line));
        }
    }
    return distribution;
}

Strings entry_points_in(std::string_view text, std::string_view group) {
    Strings entry_points;
    std::string section;
    for (const std::string& raw_line : words(text, "\r\n")) {
        const std::string_view line = trim(raw_line);
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) {
            continue;
        }
        if (line.starts_with('[')) {
            section = trim(line, "[] ");
        } else if (section == group) {
            entry_points.emplace_back(line);
        }
    }
    return entry_points;
}

std::string short_license(const Distribution& distribution) {
    constexpr size_t max_length = 200;
    return distribution.license.substr(0, max_length);
}

} // namespace envpack
