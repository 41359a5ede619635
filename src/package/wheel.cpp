#include "package/wheel.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "package/archive_reader.hpp"
#include "package/metadata.hpp"
#include "package/zip_writer.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_metadata_size = 64 * mib;

void check_wheel_version(std::string_view text) {
    const std::string version = header_value(text, "Wheel-Version");
    if (compare_versions(version, "2") >= 0) {
        throw Error(Exit::failure, fmt::format("it has Wheel-Version {}, and envpack knows only 1", version),
                    "choose an older version of the package");
    }
    if (compare_versions(version, "1.0") > 0) {
        report::warn(fmt::format("a wheel has Wheel-Version {}; it is installed as 1.0", version));
    }
}

void read_metadata_file(std::string_view folder, std::string_view name, std::string_view text,
                        PackageFacts& facts) {
    if (!facts.dist_info.empty() && facts.dist_info != folder) {
        throw Error(Exit::damaged,
                    fmt::format("it has two metadata folders, {} and {}", facts.dist_info, folder));
    }
    facts.dist_info = folder;
    if (name == "METADATA") {
        facts.distributions = {parse_metadata(text)};
    } else if (name == "WHEEL") {
        check_wheel_version(text);
    } else {
        facts.entry_points = entry_points_in(text, "console_scripts");
        facts.graphical_entry_points = entry_points_in(text, "gui_scripts");
        append(facts.entry_points, facts.graphical_entry_points);
    }
}

/// Install writes its own RECORD and INSTALLER, and the signatures would not fit that RECORD.
bool is_install_record(std::string_view name) {
    return has({"RECORD", "RECORD.jws", "RECORD.p7s", "INSTALLER"}, name);
}

void copy_wheel_member(FileEntry& member, ArchiveReader& zip, LayerWriter& writer) {
    member.mtime = 0; // a zip's times are local, so they would follow the build machine's time zone
    const std::string_view top = before(member.path, "/");
    const std::string_view rest = after(member.path, "/");
    const bool in_metadata = top.ends_with(".dist-info");
    if (member.type == FileType::folder || (in_metadata && is_install_record(rest))) {
        return;
    }
    if (member.type == FileType::link) { // pip installs these as files that hold the target
        writer.add_bytes(member.path, *member.target);
    } else if (in_metadata && has({"METADATA", "WHEEL", "entry_points.txt"}, rest)) {
        const std::string text = read_all(zip.content(), max_metadata_size, member.path);
        read_metadata_file(top, rest, text, writer.facts());
        writer.add(member, chunks_of(text));
    } else if (top.ends_with(".data") && rest.starts_with("scripts/")) {
        member.executable = true;
        writer.add(member, zip.content(), {.kind = Scan::Kind::wheel_script});
    } else {
        writer.add(member, zip.content());
    }
}

/// Where each folder of a wheel's NAME.data goes in the prefix.
PathMap install_scheme(const std::string& name, const Python& python, const Layout& layout) {
    const std::string_view python_folder = path::name(path::parent(python.site_packages));
    return {{"purelib", python.site_packages},
            {"platlib", python.site_packages},
            {"scripts", layout.programs},
            {"headers", layout.wheel_headers(python_folder, name)},
            {"data", ""}};
}

} // namespace

void convert_wheel(const std::string& file, LayerWriter& writer) {
    ArchiveReader zip(file);
    while (auto entry = zip.next()) {
        copy_wheel_member(entry->file, zip, writer);
    }
    if (writer.facts().distributions.empty()) {
        throw Error(Exit::damaged, "it is not a wheel: it has no .dist-info/METADATA");
    }
}

Placement wheel_placement(const Layer& layer, const Python& python, const Layout& layout) {
    const std::string& name = layer.facts.distributions.at(0).name;
    const PathMap scheme = install_scheme(name, python, layout);
    PathMap folders;
    for (const FileEntry& entry : layer.table) {
        const std::string_view top = before(entry.path, "/");
        if (!top.ends_with(".data") || top == entry.path) {
            continue;
        }
        const std::string_view rest = after(entry.path, "/");
        const std::string_view folder = before(rest, "/");
        const auto destination = scheme.find(folder);
        if (destination == scheme.end() || folder == rest) {
            throw Error(
                Exit::failure,
                fmt::format("cannot place {} of the wheel {}: wheels have no such folder", entry.path, name),
                "report it to the package's authors, or choose another version");
        }
        folders[path::join(top, folder)] = destination->second;
    }
    Placement placement;
    placement.folders.assign(folders.begin(), folders.end());
    placement.folders.emplace_back("", python.site_packages);
    return placement;
}

std::string write_stub_wheel(const Distribution& distribution, const std::string& folder) {
    const std::string stem = fmt::format("{}-{}", replace_all(distribution.name, "-", "_"),
                                         replace_all(distribution.version, "-", "_"));
    const std::string dist_info = stem + ".dist-info/";
    std::map<std::string, std::string> members;
    members[dist_info + "METADATA"] =
        fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n{}\n", distribution.name,
                    distribution.version, join(distribution.extras, "\n"));
    members[dist_info + "RECORD"] = "";
    members[dist_info + "WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    std::string file = path::join(folder, stem + "-py3-none-any.whl");
    ZipWriter zip(file);
    for (const auto& [name, text] : members) {
        zip.add({.path = name}, text);
    }
    zip.close();
    return file;
}

} // namespace envpack
