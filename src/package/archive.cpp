#include "package/archive.hpp"

#include "base/path.hpp"
#include "package/archive_reader.hpp"

namespace envpack {
namespace {

/// How many archives deep a file may lie. A repository's deb holds a data.tar, which holds further debs.
constexpr int max_nesting = 4;

/// The further names of each file that has hard links, by the file's first name.
using HardLinks = std::map<std::string, Strings>;

/// One of the packages in a "local repository" package.
bool is_repository_package(std::string_view name) {
    return name.starts_with("var/") && (name.ends_with(".rpm") || name.ends_with(".deb"));
}

/// Whether a file of an rpm or a deb is of use to the system's package manager only.
bool is_for_package_manager(std::string_view name) {
    return contains(name, "/.build-id") || path::matches("/var/*-repo-*", name) ||
           path::matches("/etc/yum.repos.d", name) || path::matches("/etc/apt", name);
}

/// tar keeps a file's bytes with the first of its names, and cpio with the last. So once bytes come with a
/// later name, all the earlier names are linked to that one.
void copy_member(const ArchiveEntry& entry, ArchiveReader& archive, HardLinks& hard_links,
                 LayerWriter& writer) {
    const FileEntry& member = entry.file;
    if (entry.hard_link.empty()) {
        writer.add(member, archive.content());
        return;
    }
    Strings& earlier_names = hard_links[entry.hard_link];
    if (member.size == 0) {
        writer.add_hard_link(member.path, entry.hard_link);
        earlier_names.push_back(member.path);
        return;
    }
    writer.add(member, archive.content());
    earlier_names.push_back(entry.hard_link);
    for (const std::string& name : earlier_names) {
        writer.add_hard_link(name, member.path);
    }
}

/// `depth` is the number of rpms, debs and their tars around `archive`.
void copy_members(ArchiveReader& archive, LayerWriter& writer, int depth) {
    HardLinks hard_links;
    bool is_deb = false;
    while (auto entry = archive.next()) {
        entry->file.mtime = 0;
        const std::string& name = entry->file.path;
        const bool in_package = depth > 0 || archive.is_system_package();
        if (in_package && name == "debian-binary") {
            is_deb = true;
        }
        const bool is_inner_archive =
            (in_package && is_repository_package(name)) || (is_deb && name.starts_with("data.tar"));
        if (is_inner_archive && entry->file.type == FileType::file && depth < max_nesting) {
            ArchiveReader inner(archive.content());
            copy_members(inner, writer, depth + 1);
            continue;
        }
        // A deb's files are all in its data.tar.
        const bool is_left_out = is_deb || (in_package && is_for_package_manager(name));
        if (!is_left_out) {
            copy_member(*entry, archive, hard_links, writer);
        }
    }
}

} // namespace

void convert_archive(const std::string& file, LayerWriter& writer) {
    ArchiveReader archive(file);
    copy_members(archive, writer, 0);
}

} // namespace envpack
