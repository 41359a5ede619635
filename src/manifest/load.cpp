#include "manifest/load.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "manifest/environment_yaml.hpp"
#include "manifest/foreign/project_source.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "manifest/manifest_yaml.hpp"
#include "manifest/other_systems.hpp"
#include "manifest/platform_fit.hpp"
#include "manifest/requirements_file.hpp"
#include "manifest/target_yaml.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// By its name or, if that does not tell, by a key that only a YAML file starts a line with.
bool is_yaml(std::string_view file, std::string_view text) {
    const std::string name = lower(file);
    if (name.ends_with(".yaml") || name.ends_with(".yml")) {
        return true;
    }
    if (name.ends_with(".txt")) {
        return false;
    }
    return std::ranges::any_of(split(lower(text), '\n'), [](const std::string& line) {
        return line.starts_with("name:") || line.starts_with("dependencies:");
    });
}

void read_as_requirements(const std::string& text, const std::string& file, Manifest& manifest) {
    if (text.starts_with("# packages in environment at")) {
        throw mistake(origin_of(file, 1),
                      "this is conda's table of packages, which is only for people to read",
                      "give the output of `conda list --explicit --sha256`, or of `conda list --export`");
    }
    read_requirements_file(file, manifest);
    drop_other_systems_wheels(manifest.pip.packages, file, manifest.target);
    if (manifest.pip.packages.empty()) {
        throw mistake(origin_of(file, 1), "it lists no package", "if `pip freeze` wrote it, that failed");
    }
}

void read_as_yaml(const std::string& text, const std::string& file, Manifest& manifest) {
    const Yaml root = Yaml::parse(text, file);
    if (root["dependencies"].is_absent()) {
        read_envpack_yaml(root, manifest);
    } else {
        read_environment_yaml(text, file, manifest);
    }
}

void read_given_file(const std::string& file, Manifest& manifest) {
    if (const std::string project = path::join(file, pyproject_name); fs::exists(project)) {
        throw Error(Exit::usage, fmt::format("cannot read {}: it is a folder", file), "give its " + project);
    }
    // Only a lock may be large. Its name tells that before it is read.
    const std::string name = lower(path::name(file));
    const std::string text =
        contains(name, "lock") ? read_user_text(file, largest_foreign_lock) : read_user_text(file);
    if (!name.ends_with(own_lock_ending) && is_project_or_lock(file, text)) {
        manifest.is_other_tools_file = true;
        manifest.from = {.file = manifest.file};
    } else if (manifest.file == manifest.lock_file()) {
        throw mistake(origin_of(file, 1), "this .lock file cannot be the manifest",
                      "give the file that it was made from");
    } else if (is_yaml(file, text)) {
        read_as_yaml(text, file, manifest);
    } else {
        read_as_requirements(text, file, manifest);
    }
}

void apply_selection(const ManifestOverrides& overrides, Manifest& manifest) {
    if (overrides.groups.empty() && overrides.extras.empty() && overrides.environment.empty()) {
        return;
    }
    if (!manifest.from) {
        throw Error(
            Exit::usage,
            fmt::format("cannot select a group, an extra or an environment: {} has none", manifest.file),
            "give a project or its lock, or name one under `from` in the manifest");
    }
    for (const auto& group : overrides.groups) {
        add_unique(manifest.from->groups, normal_name(group));
    }
    for (const auto& extra : overrides.extras) {
        add_unique(manifest.from->extras, normal_name(extra));
    }
    if (!overrides.environment.empty()) {
        manifest.from->environment = overrides.environment;
    }
}

/// The overrides also apply before the file is read, since what other tools' files select depends on the
/// target.
void read_for_target(const std::string& file, const ManifestOverrides& overrides, Manifest& manifest) {
    std::optional<Target> host;
    if (!overrides.target_host.empty()) {
        host = read_host_file(overrides.target_host); // only once, since it may be a pipe
    }
    const auto override_target = [&] {
        manifest.target = host.value_or(manifest.target);
        if (!overrides.platform.empty()) {
            choose_platform(overrides.platform, manifest.target);
        }
    };
    override_target();
    read_given_file(file, manifest);
    override_target();
}

/// A project's own name, or else its folder's where the file has the name that every such file has.
std::string default_name(const Manifest& manifest) {
    const std::string stem(path::stem(manifest.file));
    if (!manifest.is_other_tools_file) {
        return stem;
    }
    if (!manifest.from->project_name.empty()) {
        return manifest.from->project_name;
    }
    const bool is_usual = has({"uv", "poetry", "pixi", "pylock", "pyproject", "conda-lock"}, lower(stem));
    const std::string name = is_usual ? std::string(path::name(manifest.folder())) : stem;
    return manifest.from->environment.empty() ? name : name + "-" + manifest.from->environment;
}

/// Only envpack's own manifest must have a proper name. An environment.yml's may be a path.
void choose_name(Manifest& manifest) {
    if (manifest.name.empty()) {
        manifest.name = as_environment_name(default_name(manifest));
    } else if (!is_environment_name(manifest.name)) {
        manifest.name = as_environment_name(path::name(manifest.name));
    }
}

/// pip's packages need a Python, so they get the newest if no version is given.
void choose_python(const std::string& version, Manifest& manifest) {
    std::vector<MatchSpec>& specs = manifest.conda_packages;
    const auto is_python = [](const MatchSpec& spec) { return spec.name == "python"; };
    if (!version.empty()) {
        std::erase_if(specs, is_python);
        specs.push_back(python_spec(version, "--python"));
    }
    const bool lock_has_python =
        manifest.has_foreign_lock() && manifest.from->format >= ProjectFormat::pixi_lock;
    if (!manifest.pip.packages.empty() && !lock_has_python && std::ranges::none_of(specs, is_python)) {
        specs.push_back({.name = "python"});
    }
}

} // namespace

Manifest load_manifest(const std::string& file, const ManifestOverrides& overrides) {
    Manifest manifest{.file = fs::absolute(file)};
    read_for_target(file, overrides, manifest);
    if (!overrides.as_of.empty()) {
        manifest.as_of = checked_day(overrides.as_of, "--as-of");
    }
    apply_selection(overrides, manifest);
    if (manifest.from) {
        read_project_source(manifest);
    }
    if (manifest.channels.empty()) {
        manifest.channels = {{.name = "conda-forge"}};
    }
    check_for_platform(manifest);
    choose_name(manifest);
    choose_python(overrides.python, manifest);
    if (manifest.conda_packages.empty() && manifest.archives.empty() && manifest.files.empty() &&
        manifest.url_files.empty() && manifest.models.empty() && manifest.prefetch.empty() &&
        !manifest.has_foreign_lock()) {
        throw mistake(origin_of(file, 1), "it asks for nothing",
                      "give python, conda or pip packages, archives, files or models");
    }
    return manifest;
}

} // namespace envpack
