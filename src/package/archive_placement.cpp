// Decides where the files of a foreign archive land in the prefix.

#include "base/path.hpp"
#include "base/report.hpp"
#include "known/cuda_compat.hpp"
#include "known/libraries.hpp"
#include "known/windows.hpp"
#include "package/archive.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// An item of `Placement::folders`: a path in the archive, and its place in the prefix.
using FolderRule = std::pair<std::string, std::string>;

/// The prefix's folder for one of the usual folders of an archive. Nothing for any other name.
std::optional<std::string> prefix_folder_for(std::string_view name, const Layout& layout) {
    if (name == "lib" || name == "lib64") {
        return layout.link_libraries();
    }
    if (name == "include") {
        return layout.headers;
    }
    if (name == "bin") {
        return layout.is_windows ? layout.libraries : layout.programs;
    }
    if (name == "share") {
        return layout.data;
    }
    return std::nullopt;
}

/// The path of the first `count` names.
std::string first_names(const Strings& names, size_t count) {
    return join(Strings(names.begin(), names.begin() + static_cast<ptrdiff_t>(count)), "/");
}

bool holds_everything(const std::string& folder, const FileTable& table) {
    const std::string start = folder + "/";
    return std::all_of(table.begin(), table.end(),
                       [&](const FileEntry& entry) { return entry.path.starts_with(start); });
}

/// The folders that wrap everything, outermost first, such as "cudnn-linux-x86_64-8.9.7.29_cuda11-archive".
Strings wrapper_folders(const FileTable& table, const Layout& layout) {
    const Strings names = words(table.front().path, "/");
    Strings wrappers;
    for (size_t i = 0; i + 1 < names.size(); ++i) {
        if (prefix_folder_for(names[i], layout) || !holds_everything(first_names(names, i + 1), table)) {
            break;
        }
        wrappers.push_back(names[i]);
    }
    return wrappers;
}

/// Whether it is one of the folders in "usr/local/cuda-11.1/targets/x86_64-linux" and its like.
bool is_install_root(const std::string& name, const Platform& platform) {
    return has({"usr", "local", "targets", platform.cuda_target}, name) || path::matches("cuda*", name);
}

/// The rule for one path, whose first `wrapper_count` folders are wrappers. Nothing unless it is in one of
/// the usual folders, or is a library that lies where those would be.
std::optional<FolderRule> recognise(const FileEntry& entry, size_t wrapper_count, const Platform& platform) {
    if (libraries::is_cuda_compat(entry.path)) {
        return FolderRule(entry.path, path::join(cuda_compat_folder, path::name(entry.path)));
    }
    const Strings names = words(entry.path, "/");
    const size_t folder_count = names.size() - 1;
    size_t root_length = wrapper_count;
    while (root_length < folder_count && is_install_root(names[root_length], platform)) {
        ++root_length;
    }
    const std::string& name = names[root_length];
    if (root_length == folder_count) {
        if (libraries::unversioned(platform.is_windows() ? windows::linux_name(name) : name).empty()) {
            return std::nullopt;
        }
        return FolderRule(entry.path, path::join(platform.layout.libraries, name));
    }
    const std::optional<std::string> destination = prefix_folder_for(name, platform.layout);
    if (!destination) {
        return std::nullopt;
    }
    size_t rule_length = root_length + 1;
    if (rule_length < folder_count && names[rule_length] == platform.multiarch) {
        ++rule_length;
    }
    return FolderRule(first_names(names, rule_length), *destination);
}

/// The driver's and glibc's libraries must match the server, so none may land among the prefix's.
void omit_host_libraries(const Layer& layer, const std::string& name, const Layout& layout,
                         Placement& placement) {
    Strings omitted;
    for (const FileEntry& entry : layer.table) {
        const std::string placed = placement.place(entry.path);
        if (path::parent(placed) != layout.libraries) {
            continue;
        }
        const std::string_view file = path::name(entry.path);
        if (libraries::is_driver(windows::linux_name(file)) || libraries::is_glibc(file)) {
            placement.omit.insert(entry.path);
            omitted.emplace_back(file);
        }
    }
    if (!omitted.empty()) {
        report::warn(fmt::format("{} of the archive {} must come from the server itself, and is left out",
                                 join_some(omitted), name));
    }
}

Placement recognised_placement(const Layer& layer, const std::string& name, const Platform& platform) {
    const Strings wrappers = wrapper_folders(layer.table, platform.layout);
    // The first rule that holds a path wins, so a folder must come after those inside it.
    std::set<FolderRule, std::greater<>> rules;
    for (const FileEntry& entry : layer.table) {
        if (auto rule = recognise(entry, wrappers.size(), platform)) {
            rules.insert(std::move(*rule));
        }
    }
    Placement placement;
    placement.folders.assign(rules.begin(), rules.end());
    const std::string folder_for_rest = fmt::format("{}/{}", platform.layout.data, name);
    placement.folders.emplace_back(join(wrappers, "/"), folder_for_rest);
    if (rules.empty()) {
        report::warn(fmt::format("the archive {} has no lib, include or bin folder, so its files land in {}",
                                 name, folder_for_rest),
                     "set `into` to choose the place");
    }
    omit_host_libraries(layer, name, platform.layout, placement);
    return placement;
}

Placement given_placement(const Layer& layer, const std::string& name, const ArchiveLayout& layout) {
    const size_t strip = layout.strip.value_or(0);
    std::set<FolderRule> rules;
    Placement placement;
    for (const FileEntry& entry : layer.table) {
        const Strings names = words(entry.path, "/");
        if (names.size() > strip) {
            rules.emplace(first_names(names, strip), layout.into.value_or(""));
        } else {
            placement.omit.insert(entry.path); // as tar --strip-components does
        }
    }
    if (rules.empty()) {
        throw Error(
            Exit::usage,
            fmt::format("cannot place the archive {}: `strip: {}` leaves none of its files", name, strip),
            fmt::format("its first file is {}", layer.table.front().path));
    }
    placement.folders.assign(rules.begin(), rules.end());
    return placement;
}

/// The path in the archive that a link leads to. Nothing if it leads out of the archive.
std::optional<std::string> link_destination(const FileEntry& link, const FileTable& table) {
    if (!link.target->starts_with('/')) {
        return path::follow(link.path, *link.target);
    }
    // System packages link to their own files by absolute path.
    std::string inside = path::normal(*link.target).substr(1);
    if (find_entry(table, inside) == nullptr) {
        return std::nullopt;
    }
    return inside;
}

void redirect_links(const Layer& layer, Placement& placement) {
    for (const FileEntry& entry : layer.table) {
        if (entry.type != FileType::link || placement.omit.contains(entry.path)) {
            continue;
        }
        const std::optional<std::string> destination = link_destination(entry, layer.table);
        if (!destination) {
            continue;
        }
        const std::string link = placement.place(entry.path);
        const std::string target = placement.place(*destination);
        if (link == target) { // as with lib64/libx.so -> ../lib/libx.so
            placement.omit.insert(entry.path);
        } else if (contains(*entry.target, "/") && path::follow(link, *entry.target) != target) {
            placement.links[entry.path] = path::relative(target, path::parent(link));
        }
    }
}

} // namespace

Placement archive_placement(const Layer& layer, const std::string& name, const ArchiveLayout& layout,
                            const Platform& platform) {
    if (layer.table.empty()) {
        throw Error(Exit::damaged, fmt::format("cannot use the archive {}: it holds no files", name));
    }
    Placement placement = layout.is_given() ? given_placement(layer, name, layout)
                                            : recognised_placement(layer, name, platform);
    redirect_links(layer, placement);
    return placement;
}

} // namespace envpack
