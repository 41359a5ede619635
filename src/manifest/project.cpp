#include "manifest/project.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {

LocalFiles project_files(const std::string& folder, const Manifest& manifest) {
    static const Strings litter{".git",  ".hg",      ".svn",      "__pycache__", "*.egg-info", ".*_cache",
                                ".tox",  ".nox",     ".idea",     ".vscode",     ".DS_Store",  "/build",
                                "/dist", "/bundles", "*.tar.zst", ".envpack*"};
    return {folder, [&](const std::string& name) {
                const std::string full = path::join(folder, name);
                const auto holds = [&](const char* mark) { return fs::exists(path::join(full, mark)); };
                return std::any_of(litter.begin(), litter.end(),
                                   [&](const auto& pattern) { return path::matches(pattern, name); }) ||
                       full == manifest.lock_file() || (full == manifest.file && !name.ends_with(".txt")) ||
                       (fs::is_folder(full) &&
                        (holds("pyvenv.cfg") || holds("conda-meta") || holds("envpack-v1")));
            }};
}

void copy_project(const std::string& folder, const Manifest& manifest, const std::string& to) {
    project_files(folder, manifest).copy_to(to);
    if (fs::exists(path::join(folder, ".git"))) { // many projects take their version from it
        fs::make_link(path::join(to, ".git"), path::join(folder, ".git"));
    }
}

} // namespace envpack
