#include "manifest/project.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/cache.hpp"

#include <algorithm>

namespace envpack {

namespace {

/// What version control, editors and build tools leave among sources.
bool is_litter(const std::string& name) {
    static const Strings patterns{".git",  ".hg",      ".svn",      "__pycache__", "*.egg-info", ".*_cache",
                                  ".tox",  ".nox",     ".idea",     ".vscode",     ".DS_Store",  "/build",
                                  "/dist", "/bundles", "*.tar.zst", ".envpack*"};
    return std::ranges::any_of(patterns, [&](const auto& pattern) { return path::matches(pattern, name); });
}

/// A project may well read its requirements.txt, so that counts among its sources.
bool is_manifest_or_lock(const std::string& file, const Manifest& manifest) {
    if (file == manifest.lock_file() || file.ends_with(own_lock_ending)) {
        return true;
    }
    return file == manifest.file && !file.ends_with(".txt") && !manifest.is_other_tools_file;
}

bool is_environment_or_cache(const std::string& file) {
    const auto holds = [&](std::string_view mark) { return fs::exists(path::join(file, mark)); };
    return fs::is_folder(file) &&
           (holds(venv_config_file) || holds(conda_meta_folder) || holds(cache_version_folder));
}

} // namespace

LocalFiles project_files(const std::string& folder, const Manifest& manifest) {
    const auto skip = [&](const std::string& name) {
        const std::string file = path::join(folder, name);
        const bool is_pixis = manifest.from && name == ".pixi"; // an older lock's hash may include that
        return is_litter(name) || is_pixis || is_manifest_or_lock(file, manifest) ||
               is_environment_or_cache(file);
    };
    return {folder, skip};
}

Digest copy_project(const std::string& folder, const Manifest& manifest, const std::string& to) {
    const Digest digest = project_files(folder, manifest).copy_to(to);
    if (fs::exists(path::join(folder, ".git"))) { // many projects take their version from it
        fs::make_link(path::join(to, ".git"), path::join(folder, ".git"));
    }
    return digest;
}

} // namespace envpack
