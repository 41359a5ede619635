#include "manifest/load.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "manifest/manifest_yaml.hpp"
#include "manifest/requirements_file.hpp"
#include "manifest/target_yaml.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_yaml(std::string_view file, std::string_view text) {
    const std::string name = lower(file);
    if (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".txt")) {
        return !name.ends_with(".txt");
    }
    const Strings lines = split(text, '\n');
    return std::any_of(lines.begin(), lines.end(), [](const auto& line) {
        return lower(line).starts_with("name:") || lower(line).starts_with("dependencies:");
    });
}

} // namespace

Manifest load_manifest(const std::string& file, const ManifestOverrides& overrides) {
    const std::string text = read_user_text(file);
    Manifest manifest{fs::absolute(file)};
    if (manifest.file == manifest.lock_file()) {
        throw mistake(file + ":1", "a .lock file cannot be the manifest",
                      "give the file that it was made from");
    }
    if (!is_yaml(file, text)) {
        manifest.channels = {{"conda-forge"}};
        read_requirements_file(file, manifest);
        if (manifest.pip.packages.empty()) {
            throw mistake(file + ":1", "it lists no package", "if `pip freeze` wrote it, that failed");
        }
    } else if (const Yaml root = Yaml::parse(text, file); root["dependencies"].is_absent()) {
        read_envpack_yaml(root, manifest);
    } else {
        read_environment_yaml(root, manifest);
    }
    if (!is_environment_name(manifest.name)) {
        manifest.name =
            as_environment_name(manifest.name.empty() ? path::stem(file) : path::name(manifest.name));
    }
    auto& conda = manifest.conda_packages;
    const auto is_python = [](const MatchSpec& request) { return request.name == "python"; };
    if (!overrides.python.empty()) {
        std::erase_if(conda, is_python);
        conda.push_back(python_spec(overrides.python, "--python"));
    }
    if (!manifest.pip.packages.empty() && std::none_of(conda.begin(), conda.end(), is_python)) {
        conda.push_back({.name = "python"});
    }
    if (!overrides.target_host.empty()) {
        manifest.target = read_host_file(overrides.target_host);
    }
    if (conda.empty() && manifest.archives.empty() && manifest.files.empty()) {
        throw mistake(file + ":1", "it asks for nothing",
                      "give python, conda or pip packages, archives or files");
    }
    return manifest;
}

} // namespace envpack
