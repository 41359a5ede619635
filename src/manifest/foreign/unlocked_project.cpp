#include "manifest/foreign/unlocked_project.hpp"

#include "base/day.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/foreign/uv_workspace.hpp"
#include "package/metadata.hpp"

namespace envpack {
namespace {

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
    const Yaml name = root["project"]["name"];
    if (is_package(root, source.folder())) {
        Requirement itself{.name = name.is_absent() ? "" : package_name_in(name), // setup.py may give it
                           .location = source.folder(),
                           .origin = root.origin()};
        if (!source.extras.empty()) {
            itself.extras = "[" + join(source.extras, ",") + "]";
        }
        manifest.pip.packages.push_back(itself);
    } else if (!name.is_absent()) { // no index may stand in for it
        manifest.pip.overrides.push_back(
            {.name = package_name_in(name), .marker = "python_version < '0'", .origin = name.origin()});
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
                {.name = package_name_in(name), .location = folder, .origin = name.origin()});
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
