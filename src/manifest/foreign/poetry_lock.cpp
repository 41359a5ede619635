#include "manifest/foreign/poetry_lock.hpp"

#include "fetch/url.hpp"
#include "manifest/foreign/poetry_constraint.hpp"
#include "manifest/foreign/poetry_walk.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/foreign/uv_settings.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Until version 2.0, the files of all packages were under `metadata`.
std::vector<CandidateFile> poetry_files(const Yaml& package, const Yaml& root) {
    Yaml listed = package["files"];
    if (listed.is_absent()) {
        listed = root["metadata"]["files"][package["name"].text()];
    }
    std::vector<CandidateFile> files;
    for (const Yaml& item : listed.items()) {
        CandidateFile file{.name = item["file"].required_text()};
        const std::string hash = item["hash"].text();
        file.add_hash(before(hash, ":"), after(hash, ":"), item.origin());
        if (file.is_wheel() || contains(file.name, ".tar.") || file.name.ends_with(".zip")) { // not an egg
            files.push_back(file);
        }
    }
    return files;
}

Candidate poetry_candidate(const Yaml& package, const Yaml& root, const std::string& folder) {
    Candidate candidate{.name = package_name_in(package["name"]),
                        .version = package["version"].required_text(),
                        .files = poetry_files(package, root),
                        .origin = package.origin()};
    const Yaml source = package["source"];
    const std::string kind = source["type"].text();
    if (kind.empty() || kind == "legacy") {
        return candidate;
    }
    const std::string location = url::locate(source["url"].required_text(), folder);
    candidate.direct = true;
    candidate.subdirectory = source["subdirectory"].text();
    if (kind == "git" || kind == "directory") {
        candidate.location = location;
        candidate.commit = kind == "git" ? source["resolved_reference"].required_text() : "";
        candidate.files.clear();
        return candidate;
    }
    candidate.files.resize(1);
    candidate.files[0].name = url::file_name(location);
    candidate.files[0].location = location;
    return candidate;
}

/// From version 2.1 on, each package says in which groups it is, and under which marker in each.
bool is_in_groups(const Yaml& package, const MarkerEnvironment& environment) {
    const Yaml markers = package["markers"];
    return std::ranges::any_of(package["groups"].texts(), [&](const std::string& group) {
        const Yaml marker = markers.is_mapping() ? markers[group] : markers;
        return has(environment.groups, normal_name(group)) &&
               marker_holds(marker.text(), environment, marker.origin());
    });
}

std::vector<Yaml> poetry_packages(const Yaml& root, const Yaml& pyproject, const ProjectSource& source,
                                  const MarkerEnvironment& environment) {
    std::vector<Yaml> packages = root["package"].items();
    if (root["metadata"]["lock-version"].text() != "2.1") {
        return walk_poetry_lock(packages, pyproject, source, environment);
    }
    std::erase_if(packages, [&](const Yaml& package) { return !is_in_groups(package, environment); });
    return packages;
}

/// Nothing if `poetry install` would install only its dependencies.
std::optional<Candidate> poetry_project(const Yaml& pyproject, const ProjectSource& source) {
    const Yaml poetry = pyproject["tool"]["poetry"];
    const Yaml named = pyproject["project"]["name"].is_absent() ? poetry : pyproject["project"];
    if (poetry["package-mode"].text() == "false" || named["name"].is_absent()) {
        return std::nullopt;
    }
    return Candidate{.name = normal_name(named["name"].text()),
                     .version = named["version"].text(),
                     .direct = true,
                     .location = source.folder(),
                     .origin = named.origin()};
}

void check_poetry_selection(const Yaml& root, const Yaml& pyproject, const ProjectSource& source) {
    Strings groups = pyproject_groups(pyproject);
    add_unique(groups, "main");
    for (const Yaml& package : root["package"].items()) {
        for (const auto& group : package["groups"].texts()) {
            add_unique(groups, normal_name(group));
        }
    }
    Strings extras = pyproject_extras(pyproject);
    for (const auto& extra : root["extras"].keys()) {
        add_unique(extras, normal_name(extra));
    }
    source.check_selection(groups, extras);
}

} // namespace

ForeignLock read_poetry_lock(const Yaml& root, const Yaml& pyproject, const ProjectSource& source,
                             const Platform& platform) {
    const Yaml version = root["metadata"]["lock-version"];
    if (!has({"1.0", "1.1", "2.0", "2.1"}, version.required_text())) {
        throw unknown_format_version(version.origin(), version.text(), "1.0 to 2.1");
    }
    if (version.text() != "2.1" && pyproject.keys().empty()) {
        throw version.error("a lock of this version says only with its pyproject.toml what is installed",
                            "put that beside it");
    }
    check_poetry_selection(root, pyproject, source);
    MarkerEnvironment selection{.platform = &platform, .extras = source.extras, .groups = source.groups};
    selection.groups.emplace_back("main");

    const auto pip_for = [root, pyproject, source, selection](const std::string& python) {
        MarkerEnvironment environment = selection;
        environment.python = python;
        std::vector<Candidate> candidates;
        for (const Yaml& package : poetry_packages(root, pyproject, source, environment)) {
            candidates.push_back(poetry_candidate(package, root, source.folder()));
        }
        if (const std::optional<Candidate> project = poetry_project(pyproject, source)) {
            candidates.push_back(*project);
        }
        return candidates;
    };
    return {.python_ranges = poetry_specifiers(root["metadata"]["python-versions"].text()),
            .pip_for = pip_for};
}

std::vector<MirrorList> poetry_indexes(const Yaml& root, const std::string& folder) {
    std::vector<MirrorList> indexes;
    for (const Yaml& package : root["package"].items()) {
        const Yaml source = package["source"];
        if (source["type"].text() != "legacy") {
            continue;
        }
        const Strings mirrors{with_login_variables(url::locate(source["url"].required_text(), folder),
                                                   "POETRY_HTTP_BASIC_", source["reference"].text())};
        auto index = std::ranges::find(indexes, mirrors, &MirrorList::mirrors);
        if (index == indexes.end()) {
            index = indexes.insert(index, {.mirrors = mirrors});
        }
        add_unique(index->packages, normal_name(package["name"].text()));
    }
    return indexes;
}

std::vector<Requirement> poetry_requirements(const Yaml& pyproject, const ProjectSource& source) {
    const auto is_conditional = [](const Yaml& entry) {
        const Strings keys = entry.is_mapping() ? entry.keys() : Strings();
        return has(keys, "optional") || has(keys, "python") || has(keys, "platform") || has(keys, "markers");
    };
    std::vector<Requirement> requirements;
    for (const Yaml& table : poetry_tables(pyproject, source)) {
        for (const Yaml& entry : table.entries()) {
            if (entry.key() != "python" && std::ranges::none_of(entry.items(), is_conditional)) {
                requirements.push_back({.name = normal_name(entry.key()), .origin = entry.origin()});
            }
        }
    }
    return requirements;
}

} // namespace envpack
