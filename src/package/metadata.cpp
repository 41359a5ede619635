#include "package/metadata.hpp"

#include "base/path.hpp"

namespace envpack {
namespace {

/// The lines before the first blank one, where the description starts.
Strings header_lines(std::string_view text) {
    return split(before(replace_all(text, "\r\n", "\n"), "\n\n"), '\n');
}

/// For those whose License line is absent, or only the start of the licence's text.
std::string classified_license(std::string_view text) {
    Strings names;
    for (const auto& line : header_lines(text)) {
        if (line.starts_with("Classifier: License ::") && !line.ends_with("OSI Approved")) {
            names.emplace_back(trim(std::string_view(line).substr(line.rfind("::") + 2)));
        }
    }
    return join(names, "; ");
}

} // namespace

std::string normal_name(std::string_view name) {
    return join(words(lower(name), "-_."), "-");
}

bool is_installed_metadata(std::string_view path) {
    for (const std::string_view ending :
         {".dist-info/METADATA", ".egg-info/PKG-INFO", ".egg/EGG-INFO/PKG-INFO", ".egg-info"}) {
        if (path.ends_with(ending)) {
            return path::name(path::parent(path.substr(0, path.size() - ending.size()))) == "site-packages";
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
    Distribution distribution{normal_name(header_value(text, "Name")),
                              header_value(text, "Version"),
                              header_value(text, "License-Expression"),
                              {}};
    if (distribution.license.empty()) {
        distribution.license = header_value(text, "License");
    }
    if (const std::string& stated = distribution.license;
        stated.empty() || stated == "UNKNOWN" || stated.starts_with("Copyright")) {
        distribution.license = classified_license(text);
    }
    for (auto& line : header_lines(text)) {
        if (line.starts_with("Provides-Extra:") ||
            (line.starts_with("Requires-Dist:") && contains(after(line, ";"), "extra"))) {
            distribution.extras.push_back(std::move(line));
        }
    }
    return distribution;
}

Strings parse_scripts(std::string_view text) {
    Strings scripts;
    bool wanted = false;
    for (const auto& raw : words(text, "\r\n")) {
        const std::string_view line = trim(raw);
        if (line.starts_with('[')) {
            wanted = trim(line, "[] ") == "console_scripts" || trim(line, "[] ") == "gui_scripts";
        } else if (wanted && !line.empty() && line[0] != '#' && line[0] != ';') {
            scripts.emplace_back(line);
        }
    }
    return scripts;
}

} // namespace envpack
