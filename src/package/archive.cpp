#include "package/archive.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "known/libraries.hpp"
#include "package/archive_reader.hpp"

#include <algorithm>

namespace envpack {
namespace {

using FolderRule = std::pair<std::string, std::string>;

void copy_members(ArchiveReader& archive, LayerWriter& writer, bool in_package, int depth) {
    std::map<std::string, Strings> waiting_links; // cpio keeps the bytes with the last of a file's names
    bool is_deb = false;
    while (auto entry = archive.next()) {
        FileEntry& member = entry->file;
        const std::string& name = member.path;
        member.mtime = 0;
        in_package = in_package || archive.is_system_package();
        is_deb = is_deb || (in_package && name == "debian-binary");
        const bool inner_package =
            in_package && name.starts_with("var/") && (name.ends_with(".rpm") || name.ends_with(".deb"));
        if (member.type == FileType::file && depth < 4 &&
            (inner_package || (is_deb && name.starts_with("data.tar")))) {
            ArchiveReader inner(archive.content());
            copy_members(inner, writer, true, depth + 1);
        } else if (is_deb || (in_package &&
                              (contains(name, "/.build-id") || path::matches("/var/*-repo-*", name) ||
                               path::matches("/etc/yum.repos.d", name) || path::matches("/etc/apt", name)))) {
            continue; // of use to the system's package manager only
        } else if (!entry->hard_link.empty() && member.size == 0) {
            writer.add_hard_link(name, entry->hard_link);
            waiting_links[entry->hard_link].push_back(name);
        } else {
            writer.add(member, archive.content());
            if (!entry->hard_link.empty()) {
                waiting_links[entry->hard_link].push_back(entry->hard_link);
                for (const auto& other : waiting_links[entry->hard_link]) {
                    writer.add_hard_link(other, name);
                }
            }
        }
    }
}

bool is_standard_folder(std::string_view name) {
    return has({"lib", "lib64", "include", "bin", "share"}, name);
}

/// The folders that wrap everything, such as "cudnn-linux-x86_64-8.9.7.29_cuda11-archive".
size_t wrapper_depth(const FileTable& table) {
    const Strings first = words(table.front().path, "/");
    size_t depth = 0;
    for (std::string folder; depth + 1 < first.size() && !is_standard_folder(first[depth]); ++depth) {
        folder = path::join(folder, first[depth]);
        if (!std::all_of(table.begin(), table.end(),
                         [&](const FileEntry& entry) { return entry.path.starts_with(folder + "/"); })) {
            break;
        }
    }
    return depth;
}

std::string first_names(const Strings& names, size_t count) {
    return join(Strings(names.begin(), names.begin() + static_cast<ptrdiff_t>(count)), "/");
}

/// The rule for one path: past the wrappers, and past "usr/local/cuda-11.1/targets/x86_64-linux" and its
/// like.
std::optional<FolderRule> recognise(const FileEntry& entry, size_t depth, const Platform& platform) {
    const Strings names = words(entry.path, "/");
    const size_t folders = names.size() - 1;
    while (depth < folders && (has({"usr", "local", "targets", platform.cuda_target}, names[depth]) ||
                               path::matches("cuda*", names[depth]))) {
        ++depth;
    }
    if (depth == folders && !libraries::unversioned(names[depth]).empty()) {
        return FolderRule(entry.path, "lib/" + names[depth]);
    }
    if (depth == folders || !is_standard_folder(names[depth])) {
        return std::nullopt;
    }
    const bool multiarch = depth + 1 < folders && names[depth + 1] == platform.multiarch;
    return FolderRule(first_names(names, depth + (multiarch ? 2 : 1)),
                      names[depth] == "lib64" ? "lib" : names[depth]);
}

Placement recognised_layout(const Layer& layer, const std::string& name, const Platform& platform) {
    const size_t depth = wrapper_depth(layer.table);
    std::set<FolderRule, std::greater<>> rules; // a folder after those inside it
    for (const FileEntry& entry : layer.table) {
        if (auto rule = recognise(entry, depth, platform)) {
            rules.insert(std::move(*rule));
        }
    }
    Placement placement{{rules.begin(), rules.end()}};
    const std::string rest = "share/" + name;
    placement.folders.emplace_back(first_names(words(layer.table.front().path, "/"), depth), rest);
    if (rules.empty()) {
        report::warn(fmt::format("the archive {} has no lib, include or bin folder, so its files land in {}",
                                 name, rest),
                     "set `into` to choose the place");
    }
    Strings withheld;
    for (const FileEntry& entry : layer.table) {
        const std::string_view file = path::name(entry.path);
        if (path::parent(placement.place(entry.path)) == "lib" &&
            (libraries::is_driver(file) || libraries::is_glibc(file))) {
            placement.omit.insert(entry.path);
            withheld.emplace_back(file);
        }
    }
    if (!withheld.empty()) {
        report::warn(fmt::format("{} of the archive {} must come from the server itself, and is left out",
                                 join_some(withheld), name));
    }
    return placement;
}

Placement given_layout(const Layer& layer, const std::string& name, const ArchiveLayout& layout) {
    const size_t strip = layout.strip.value_or(0);
    std::set<FolderRule> rules;
    Placement placement;
    for (const FileEntry& entry : layer.table) {
        if (const Strings names = words(entry.path, "/"); names.size() > strip) {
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

void redirect_links(const Layer& layer, Placement& placement) {
    for (const FileEntry& entry : layer.table) {
        // System packages link by absolute path.
        const auto reached = entry.target.starts_with('/') ? path::normal(entry.target).substr(1)
                                                           : path::follow(entry.path, entry.target);
        if (entry.type != FileType::link || !reached || placement.omit.contains(entry.path) ||
            (entry.target.starts_with('/') && find_entry(layer.table, *reached) == nullptr)) {
            continue;
        }
        const std::string link = placement.place(entry.path);
        const std::string target = placement.place(*reached);
        if (link == target) { // lib64/libx.so -> ../lib/libx.so
            placement.omit.insert(entry.path);
        } else if (contains(entry.target, "/") && path::follow(link, entry.target) != target) {
            placement.links[entry.path] = path::relative(target, path::parent(link));
        }
    }
}

} // namespace

void convert_archive(const std::string& file, LayerWriter& writer) {
    ArchiveReader archive(file);
    copy_members(archive, writer, false, 0);
}

Placement archive_placement(const Layer& layer, const std::string& name, const ArchiveLayout& layout,
                            const Platform& platform) {
    if (layer.table.empty()) {
        throw Error(Exit::damaged, fmt::format("cannot use the archive {}: it holds no files", name));
    }
    Placement placement =
        layout.is_given() ? given_layout(layer, name, layout) : recognised_layout(layer, name, platform);
    redirect_links(layer, placement);
    return placement;
}

} // namespace envpack
