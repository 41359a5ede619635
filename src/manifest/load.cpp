#include "manifest/load.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "manifest/manifest_yaml.hpp"
#include "manifest/requirements_file.hpp"
#include "manifest/target_yaml.hpp"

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

void read_as_requirements(const std::string& file, Manifest& manifest) {
    manifest.channels = {{.name = "conda-forge"}};
    read_requirements_file(file, manifest);
    if (manifest.pip.packages.empty()) {
        throw mistake(origin_of(file, 1), "it lists no package", "if `pip freeze` wrote it, that failed");
    }
}

void read_as_yaml(const Yaml& root, Manifest& manifest) {
    if (root["dependencies"].is_absent()) {
        read_envpack_yaml(root, manifest);
    } else {
        read_environment_yaml(root, manifest);
    }
}

/// Only envpack's own manifest must have a proper name. An environment.yml's may be a path.
void choose_name(const std::string& file, Manifest& manifest) {
    if (manifest.name.empty()) {
        manifest.name = as_environment_name(path::stem(file));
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
    if (!manifest.pip.packages.empty() && std::ranges::none_of(specs, is_python)) {
        specs.push_back({.name = "python"});
    }
}

} // namespace

Manifest load_manifest(const std::string& file, const ManifestOverrides& overrides) {
    const std::string text = read_user_text(file);
    Manifest manifest{.file = fs::absolute(file)};
    if (manifest.file == manifest.lock_file()) {
        throw mistake(origin_of(file, 1), "a .lock file cannot be the manifest",
                      "give the file that it was made from");
    }
    if (is_yaml(file, text)) {
        read_as_yaml(Yaml::parse(text, file), manifest);
    } else {
        read_as_requirements(file, manifest);
    }
    choose_name(file, manifest);
    choose_python(overrides.python, manifest);
    if (!overrides.target_host.empty()) {
        manifest.target = read_host_file(overrides.target_host);
    }
    if (manifest.conda_packages.empty() && manifest.archives.empty() && manifest.files.empty()) {
        throw mistake(origin_of(file, 1), "it asks for nothing",
                      "give python, conda or pip packages, archives or files");
    }
    return manifest;
}

} // namespace envpack
