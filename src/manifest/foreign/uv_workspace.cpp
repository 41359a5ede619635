#include "manifest/foreign/uv_workspace.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "manifest/foreign/pyproject.hpp"

namespace envpack {
namespace {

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

} // namespace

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

std::string workspace_around(const std::string& folder) {
    for (std::string above = folder; path::parent(above) != above;) {
        above = path::parent(above);
        if (fs::exists(path::join(above, pyproject_name))) { // uv looks no further than the first
            return has(member_folders(read_pyproject(above), above), folder) ? above : "";
        }
    }
    return {};
}

} // namespace envpack
