#include "manifest/environment_yaml.hpp"

#include "base/report.hpp"
#include "manifest/channel.hpp"
#include "manifest/manifest_yaml.hpp"
#include "manifest/other_systems.hpp"
#include "manifest/requirements_file.hpp"

#include <algorithm>
#include <utility>

namespace envpack {
namespace {

/// Empties each line that ends in a selector such as "# [win]" which does not hold.
std::string with_selected_lines(const std::string& text, const Platform& platform) {
    Strings lines = split(text, '\n');
    for (std::string& line : lines) {
        const std::string_view comment = trim(after(line, " #"));
        if (comment.starts_with('[') && comment.ends_with(']') &&
            !selector_holds(trim(comment, "[]"), platform).value_or(true)) {
            line.clear();
        }
    }
    return join(lines, "\n");
}

void warn_of_unknown_keys(const Yaml& root) {
    const Strings known{"name", "channels", "dependencies", "prefix", "variables", "platforms", "category"};
    for (const Yaml& entry : root.entries()) {
        if (!has(known, lower(entry.key()))) {
            report::warn(fmt::format("{}: the key '{}' is ignored", entry.origin(), entry.key()),
                         "the keys of an environment.yml are " + join(known, ", "));
        }
    }
}

/// `item` is a package, `pip:` with its list, or `sel(linux):` with either.
void read_dependency(const Yaml& item, Export& listed, Manifest& manifest) {
    if (!item.is_mapping()) {
        listed.conda.push_back(parse_conda_package(item.required_text(), item.origin(), manifest));
        return;
    }
    for (const Yaml& entry : item.entries()) {
        const std::string key = lower(entry.key());
        if (key == "pip") {
            for (const Yaml& line : entry.items()) {
                read_requirements_line(line.text(), line.origin(), manifest);
            }
            continue;
        }
        const std::optional<bool> holds = selector_holds(after(key, "sel"), manifest.target.platform());
        if (!key.starts_with("sel(") || !holds) {
            throw entry.error(fmt::format("unknown key '{}' among the dependencies", entry.key()),
                              "the keys here are pip, sel(linux), sel(unix), sel(osx) and sel(win)");
        }
        for (const Yaml& selected : *holds ? entry.items() : std::vector<Yaml>()) {
            read_dependency(selected, listed, manifest);
        }
    }
}

} // namespace

void read_environment_yaml(const std::string& text, const std::string& file, Manifest& manifest) {
    const Yaml root = Yaml::parse(with_selected_lines(text, manifest.target.platform()), file);
    if (!has(words(lower(join(root.keys(), " "))), "dependencies")) {
        throw root.error("it has no dependencies, so it is no environment.yml");
    }
    warn_of_unknown_keys(root);
    if (manifest.name.empty()) {
        manifest.name = root["name"].text();
    }
    read_channels(root["channels"], manifest);
    const bool has_nodefaults = std::ranges::any_of(root["channels"].items(), [](const Yaml& item) {
        return !item.is_mapping() && lower(item.text()) == "nodefaults";
    });
    if (!has_nodefaults || manifest.channels.empty()) {
        manifest.channels.push_back({.name = std::string(configured_channels)});
    }

    Export listed;
    for (const Yaml& item : root["dependencies"].items()) {
        read_dependency(item, listed, manifest);
    }
    listed.pip = std::exchange(manifest.pip.packages, {});
    add_export(std::move(listed), file, manifest);

    const Variables of_manifest = manifest.variables;
    read_variables(root["variables"], manifest);
    for (const auto& [name, value] : of_manifest) {
        manifest.variables[name] = value;
    }
}

} // namespace envpack
