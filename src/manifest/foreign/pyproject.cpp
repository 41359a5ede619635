#include "manifest/foreign/pyproject.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "known/packages.hpp"
#include "manifest/foreign/uv_settings.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

Strings normal_keys(const Yaml& table) {
    Strings names;
    for (const auto& key : table.keys()) {
        names.push_back(normal_name(key));
    }
    return names;
}

/// Collects requirements, and follows a group or an extra that includes another.
class ProjectRequirements {
public:
    ProjectRequirements(const Yaml& root, std::string folder) : m_root(root), m_folder(std::move(folder)) {}

    std::vector<Requirement> all;

    void add_list(const Yaml& list) {
        for (const Yaml& item : list.items()) {
            if (item.is_mapping()) {
                add_group(normal_name(item["include-group"].required_text()));
                continue;
            }
            const Requirement requirement = parse_requirement(item.text(), m_folder, item.origin());
            if (requirement.name != normal_name(m_root["project"]["name"].text()) ||
                requirement.name.empty()) {
                all.push_back(requirement);
                continue;
            }
            for (const auto& extra : words(requirement.extras, "[],")) {
                add_extra(extra);
            }
        }
    }

    void add_extra(const std::string& name) { add_once(m_root["project"]["optional-dependencies"], name); }

    void add_group(const std::string& name) {
        add_once(m_root["dependency-groups"], name);
        if (name == "dev") {
            add_list(m_root["tool"]["uv"]["dev-dependencies"]);
        }
    }

private:
    void add_once(const Yaml& table, const std::string& name) {
        for (const Yaml& list : table.entries()) {
            const std::string key = table.key() + " " + name;
            if (normal_name(list.key()) == name && !has(m_added, key)) {
                m_added.push_back(key);
                add_list(list);
            }
        }
    }

    const Yaml& m_root;
    std::string m_folder;
    Strings m_added;
};

/// An index cannot depend on Python's version here, so a marker counts if it holds for any.
bool may_hold(const Yaml& marker, const Platform& platform) {
    const Strings pythons{"3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.99"};
    return std::ranges::any_of(pythons, [&](const std::string& python) {
        return marker_holds(marker.text(), {.platform = &platform, .python = python}, marker.origin());
    });
}

Strings packages_given_to(const std::string& index, const Yaml& root, const ProjectSource& source,
                          const Platform& platform) {
    Strings packages;
    const Yaml sources = root["tool"]["uv"]["sources"];
    for (const Yaml& package : sources.entries()) {
        for (const Yaml& entry : package.items()) {
            const bool names_it = !index.empty() && entry["index"].text() == index;
            if (names_it && is_selected_source(entry, source) && may_hold(entry["marker"], platform)) {
                add_unique(packages, normal_name(package.key()));
            }
        }
    }
    return packages;
}

} // namespace

std::string package_name_in(const Yaml& name) {
    const std::string text = name.required_text();
    std::string normal = normal_name(text);
    if (normal.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos ||
        normal.starts_with('-') || normal.ends_with('-')) {
        throw name.error(fmt::format("'{}' cannot be a package's name", text),
                         "use ASCII letters and digits, with only '-', '_' or '.' between them");
    }
    return normal;
}

Yaml read_pyproject(const std::string& folder) {
    const std::string file = path::join(folder, pyproject_name);
    return Yaml::parse_toml(fs::exists(file) ? read_user_text(file) : "", file);
}

Strings default_groups_of_uv(const Yaml& root) {
    const Strings listed = root["tool"]["uv"]["default-groups"].texts();
    Strings groups = pyproject_groups(root);
    std::erase_if(groups, [&](const std::string& group) {
        const auto names_it = [&](const std::string& name) {
            return name == "all" || normal_name(name) == group;
        };
        return is_development_group(group) || std::ranges::none_of(listed, names_it);
    });
    return groups;
}

bool is_selected_source(const Yaml& entry, const ProjectSource& source) {
    const std::string extra = normal_name(entry["extra"].text());
    const std::string group = normal_name(entry["group"].text());
    return (extra.empty() || has(source.extras, extra)) && (group.empty() || has(source.groups, group));
}

Strings pyproject_extras(const Yaml& root) {
    Strings names = normal_keys(root["project"]["optional-dependencies"]);
    append(names, normal_keys(root["tool"]["poetry"]["extras"]));
    return names;
}

Strings pyproject_groups(const Yaml& root) {
    Strings names = normal_keys(root["dependency-groups"]);
    for (const auto& name : normal_keys(root["tool"]["poetry"]["group"])) {
        add_unique(names, name);
    }
    for (const char* tool : {"uv", "poetry"}) {
        if (!root["tool"][tool]["dev-dependencies"].is_absent()) {
            add_unique(names, "dev");
        }
    }
    return names;
}

std::vector<Requirement> pyproject_requirements(const Yaml& root, const ProjectSource& source) {
    ProjectRequirements requirements(root, source.folder());
    requirements.add_list(root["project"]["dependencies"]);
    for (const auto& extra : source.extras) {
        requirements.add_extra(extra);
    }
    for (const auto& group : source.groups) {
        requirements.add_group(group);
    }
    return requirements.all;
}

void add_pyproject_indexes(const Yaml& root, const ProjectSource& source, Manifest& manifest) {
    PipSection& pip = manifest.pip;
    const UvIndexes indexes = read_uv_indexes(root["tool"]["uv"], source.folder());
    for (const UvIndex& index : indexes.named) {
        const Strings packages = packages_given_to(index.name, root, source, manifest.target.platform());
        if (!packages.empty()) {
            pip.extra_indexes.push_back({.mirrors = {index.location}, .packages = packages});
        }
    }
    for (const auto& location : indexes.extra) {
        pip.extra_indexes.push_back({.mirrors = {location}});
    }
    for (const auto& location : indexes.find_links) {
        pip.find_links.push_back({.mirrors = {location}});
    }
    if (!indexes.main.empty()) {
        if (pip.mirrors.empty() && source.has_lock()) { // the user's own mirror may have the same files
            pip.mirrors.emplace_back(default_index);
        }
        add_unique(pip.mirrors, indexes.main);
    }
}

} // namespace envpack
