#include "manifest/foreign/pyproject.hpp"

#include "base/day.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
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

/// Whether a source holds for the selection. uv can tie one to an extra or a group.
bool is_selected_source(const Yaml& entry, const ProjectSource& source) {
    const std::string extra = normal_name(entry["extra"].text());
    const std::string group = normal_name(entry["group"].text());
    return (extra.empty() || has(source.extras, extra)) && (group.empty() || has(source.groups, group));
}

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

/// As a requirement spells it. Empty for an index, or for a member of the workspace.
std::string source_location(const Yaml& entry) {
    if (entry["git"].is_absent()) {
        const std::string local = entry["path"].text();
        return local.empty() ? entry["url"].text() : path::join(".", local);
    }
    std::string location = "git+" + entry["git"].text();
    const std::string revision = entry["rev"].text() + entry["tag"].text() + entry["branch"].text();
    if (!revision.empty()) {
        location += "@" + revision;
    }
    if (!entry["subdirectory"].is_absent()) {
        location += "#subdirectory=" + entry["subdirectory"].text();
    }
    return location;
}

/// For a project that another depends on, and that is not itself to be installed.
void add_only_dependencies(const std::string& name, const std::string& folder, const Yaml& where,
                           Manifest& manifest) {
    manifest.pip.overrides.push_back(
        {.name = normal_name(name), .marker = "python_version < '0'", .origin = where.origin()});
    const ProjectSource source{.file = path::join(folder, pyproject_name)};
    for (const Requirement& requirement : pyproject_requirements(read_pyproject(folder), source)) {
        manifest.pip.packages.push_back(requirement);
    }
}

/// A constraint gives a package its location, without asking for the package.
void add_located_sources(const Yaml& root, const ProjectSource& source, Manifest& manifest) {
    const Yaml sources = root["tool"]["uv"]["sources"];
    for (const Yaml& package : sources.entries()) {
        for (const Yaml& entry : package.items()) {
            const std::string location = source_location(entry);
            if (location.empty() || !is_selected_source(entry, source)) {
                continue;
            }
            if (entry["package"].text() == "false") {
                add_only_dependencies(package.key(), url::locate(location, source.folder()), entry, manifest);
                continue;
            }
            std::string line = fmt::format("{} @ {}", package.key(), location);
            if (!entry["marker"].is_absent()) {
                line += " ; " + entry["marker"].text();
            }
            manifest.pip.constraints.push_back(parse_requirement(line, source.folder(), entry.origin()));
        }
    }
}

/// The folders that a pattern such as "libs/*" names.
Strings folders_matching(const std::string& pattern, const std::string& start) {
    Strings folders{start};
    for (const auto& part : words(pattern, "/")) {
        Strings below;
        for (const auto& folder : folders) {
            for (const auto& name : fs::list_if_folder(folder)) {
                if (path::name_matches(part, name)) {
                    below.push_back(path::join(folder, name));
                }
            }
            if (part == "." || part == "..") {
                below.push_back(path::normal(path::join(folder, part)));
            }
        }
        folders = below;
    }
    return folders;
}

Strings member_folders(const Yaml& root, const std::string& folder) {
    const Yaml workspace = root["tool"]["uv"]["workspace"];
    Strings excluded{folder};
    for (const auto& pattern : workspace["exclude"].texts()) {
        append(excluded, folders_matching(pattern, folder));
    }
    Strings members;
    for (const auto& pattern : workspace["members"].texts()) {
        for (const auto& member : folders_matching(pattern, folder)) {
            if (!has(excluded, member) && fs::exists(path::join(member, pyproject_name))) {
                add_unique(members, member);
            }
        }
    }
    return members;
}

/// uv installs a project that names no build system only if it is told to. Others rely on setup.py.
bool is_package(const Yaml& root, const std::string& folder) {
    const std::string choice = root["tool"]["uv"]["package"].text();
    if (!choice.empty()) {
        return choice == "true";
    }
    return !root["build-system"].is_absent() || fs::exists(path::join(folder, "setup.py")) ||
           has(root["project"]["dynamic"].texts(), "dependencies");
}

/// One member of a workspace, or its root, with those of the selected extras and groups that it has.
void add_one_project(const Yaml& root, const ProjectSource& source, Manifest& manifest) {
    for (const Requirement& requirement : pyproject_requirements(root, source)) {
        manifest.pip.packages.push_back(requirement);
    }
    if (is_package(root, source.folder())) {
        Requirement itself{.name = normal_name(root["project"]["name"].text()),
                           .location = source.folder(),
                           .origin = root.origin()};
        if (!source.extras.empty()) {
            itself.extras = "[" + join(source.extras, ",") + "]";
        }
        manifest.pip.packages.push_back(itself);
    } else if (const Yaml name = root["project"]["name"]; !name.is_absent()) { // no index may stand in for it
        manifest.pip.overrides.push_back(
            {.name = normal_name(name.text()), .marker = "python_version < '0'", .origin = name.origin()});
    }
    add_located_sources(root, source, manifest);
    add_pyproject_indexes(root, source, manifest);
}

/// A member gets its siblings from the workspace, and never from an index. It shares the root's sources too.
void add_workspace_around(const std::string& workspace, const ProjectSource& source, Manifest& manifest) {
    const Yaml root = read_pyproject(workspace);
    Strings folders = member_folders(root, workspace);
    folders.push_back(workspace);
    for (const auto& folder : folders) {
        const Yaml name = read_pyproject(folder)["project"]["name"];
        if (!name.is_absent() && folder != source.folder()) {
            manifest.pip.constraints.push_back(
                {.name = normal_name(name.text()), .location = folder, .origin = name.origin()});
        }
    }
    ProjectSource of_root = source;
    of_root.file = path::join(workspace, pyproject_name);
    add_located_sources(root, of_root, manifest);
    add_pyproject_indexes(root, of_root, manifest);
}

/// In a workspace, uv reads these of the root alone.
void add_uv_limits(const Yaml& root, const std::string& folder, Manifest& manifest) {
    const Yaml uv = root["tool"]["uv"];
    for (const Yaml& item : uv["constraint-dependencies"].items()) {
        manifest.pip.constraints.push_back(parse_requirement(item.text(), folder, item.origin()));
    }
    for (const Yaml& item : uv["override-dependencies"].items()) {
        manifest.pip.overrides.push_back(parse_requirement(item.text(), folder, item.origin()));
    }
    const std::string moment = uv["exclude-newer"].text();
    if (moment.empty() || !manifest.as_of.empty()) {
        return;
    }
    if (const auto day = parse_day(before(moment, "T"))) {
        manifest.as_of = day_text(contains(moment, "T00:00") ? *day - std::chrono::days(1) : *day);
    } else {
        report::warn(
            fmt::format("{}: exclude-newer is ignored, since it names no day", uv["exclude-newer"].origin()),
            "give --as-of, or run `uv lock` first");
    }
}

void refuse_poetry_without_lock(const Yaml& root, const ProjectSource& source) {
    const Yaml poetry = root["tool"]["poetry"];
    const bool needs_poetry = poetry["package-mode"].text() == "false" || !poetry["source"].is_absent() ||
                              (!source.groups.empty() && !poetry["group"].is_absent());
    if (needs_poetry) {
        throw poetry.error("only Poetry can resolve this project, and it has no poetry.lock",
                           "run `poetry lock` first");
    }
    if (!root["tool"]["pixi"].is_absent()) {
        throw root["tool"]["pixi"].error("only pixi can resolve this project, and it has no pixi.lock",
                                         "run `pixi lock` first");
    }
}

} // namespace

Yaml read_pyproject(const std::string& folder) {
    const std::string file = path::join(folder, pyproject_name);
    return Yaml::parse_toml(fs::exists(file) ? read_user_text(file) : "", file);
}

std::string workspace_around(const std::string& folder) {
    for (std::string above = folder; path::parent(above) != above;) {
        above = path::parent(above);
        if (fs::exists(path::join(above, pyproject_name))) { // uv looks no further than the first
            return has(member_folders(read_pyproject(above), above), folder) ? above : "";
        }
    }
    return {};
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

void add_unlocked_project(const Yaml& root, const ProjectSource& source, Manifest& manifest) {
    refuse_poetry_without_lock(root, source);
    add_one_project(root, source, manifest);
    Strings groups = pyproject_groups(root);
    Strings extras = pyproject_extras(root);
    for (const auto& folder : member_folders(root, source.folder())) {
        const Yaml member = read_pyproject(folder);
        ProjectSource its_source = source;
        its_source.file = path::join(folder, pyproject_name);
        add_one_project(member, its_source, manifest);
        append(groups, pyproject_groups(member));
        append(extras, pyproject_extras(member));
    }
    const bool backend_knows_extras =
        root["project"].is_absent() || has(root["project"]["dynamic"].texts(), "optional-dependencies");
    if (backend_knows_extras && extras.empty()) {
        extras = source.extras;
    }
    source.check_selection(groups, extras);

    const std::string workspace = workspace_around(source.folder());
    if (workspace.empty()) {
        add_uv_limits(root, source.folder(), manifest);
    } else {
        add_workspace_around(workspace, source, manifest);
        add_uv_limits(read_pyproject(workspace), workspace, manifest);
    }
    if (manifest.pip.packages.empty() && root["project"].is_absent()) {
        throw root.error("it describes no project",
                         "add a [project] table, or give a requirements file instead");
    }
}

} // namespace envpack
