#include "package/conda_package.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "base/zstd.hpp"
#include "package/archive_reader.hpp"
#include "package/metadata.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_info_size = 256 * mib;

/// The texts of the info/ files that matter, by path.
using InfoFiles = std::map<std::string, std::string>;

struct Contents {
    std::map<std::string, Scan, std::less<>> paths;
    Strings folders;
    uint64_t size = 0; ///< of the tar, at most; 0 if unknown
};

bool keep_info(ArchiveReader& archive, const FileEntry& file, InfoFiles& info) {
    if (has({"info/index.json", "info/paths.json", "info/link.json", "info/files", "info/has_prefix"},
            file.path)) {
        info[file.path] = read_all(archive.content(), max_info_size, file.path);
    }
    return path::within(file.path, "info");
}

/// Reads as far as the first file that follows a usable info/.
InfoFiles read_info(ArchiveReader& archive) {
    InfoFiles info;
    while (const auto entry = archive.next()) {
        if (!keep_info(archive, entry->file, info) && info.contains("info/index.json") &&
            (info.contains("info/paths.json") || info.contains("info/files"))) {
            break;
        }
    }
    return info;
}

Scan scan_for(std::string_view mode, std::string placeholder) {
    const Scan::Kind kind = placeholder.empty() ? Scan::Kind::none
                            : mode == "binary"  ? Scan::Kind::binary
                                                : Scan::Kind::text;
    return {kind, std::move(placeholder)};
}

Contents from_paths_json(const Json& json) {
    if (json.value("paths_version", 1) != 1) {
        throw Error(Exit::failure, "its info/paths.json has a version that this envpack does not know");
    }
    Contents contents{{}, {}, 16 * kib};
    for (const Json& item : json.at("paths")) {
        std::string name = path::normal(string_at(item, "_path"));
        if (string_at(item, "path_type") == "directory") {
            contents.folders.push_back(std::move(name));
            continue;
        }
        const Json& size = member_of(item, "size_in_bytes");
        contents.size += 2 * kib + (string_at(item, "path_type") == "softlink" ? 0
                                    : size.is_number()                         ? size.get<uint64_t>()
                                                                               : max_window);
        contents.paths[std::move(name)] =
            scan_for(string_at(item, "file_mode"), string_at(item, "prefix_placeholder"));
    }
    return contents;
}

/// Old packages have info/files, and info/has_prefix with lines of "PLACEHOLDER MODE PATH" or a lone path.
Contents from_file_list(InfoFiles& info) {
    Contents contents;
    for (const auto& line : words(info["info/files"], "\r\n")) {
        contents.paths[path::normal(line)] = {};
    }
    for (const auto& line : words(info["info/has_prefix"], "\r\n")) {
        const Strings fields = words(line);
        if (fields.size() >= 3 && (fields[1] == "text" || fields[1] == "binary")) {
            const std::string_view name = trim(after(line, " " + fields[1] + " "), " \"'");
            contents.paths[path::normal(name)] = scan_for(fields[1], std::string(trim(fields[0], "\"'")));
        } else if (!fields.empty()) {
            contents.paths[path::normal(trim(line, " \"'"))] = scan_for("text", default_placeholder());
        }
    }
    return contents;
}

Contents read_contents(InfoFiles info, PackageFacts& facts) {
    if (!info.contains("info/index.json") ||
        (!info.contains("info/paths.json") && !info.contains("info/files"))) {
        throw Error(Exit::damaged,
                    "it is not a conda package: info/index.json or the list of files is missing");
    }
    read_json(info["info/index.json"], "its info/index.json", Exit::damaged, [&](const Json& index) {
        facts.conda_index = dump_json(index);
        facts.noarch_python = member_of(index, "noarch") == "python";
    });
    if (info.contains("info/link.json")) {
        read_json(info["info/link.json"], "its info/link.json", Exit::damaged, [&](const Json& link) {
            const Json& noarch = member_of(link, "noarch");
            facts.noarch_python = facts.noarch_python || member_of(noarch, "type") == "python";
            facts.entry_points = strings_at(noarch, "entry_points");
        });
    }
    return info.contains("info/paths.json")
               ? read_json(info["info/paths.json"], "its info/paths.json", Exit::damaged, from_paths_json)
               : from_file_list(info);
}

/// Hands the listed files to the writer. False if they cannot be adopted after all.
bool copy_files(ArchiveReader& archive, const Contents& contents, bool adopted, InfoFiles& info,
                LayerWriter& writer) {
    const auto put = [&](const FileEntry& file, const Chunks& content, const Scan& scan) {
        adopted ? writer.describe(file, content, scan) : writer.add(file, content, scan);
    };
    while (const auto entry = archive.next()) {
        const FileEntry& file = entry->file;
        const auto listed = contents.paths.find(file.path);
        if (listed == contents.paths.end()) {
            keep_info(archive, file, info);
        } else if (entry->sparse && adopted) {
            return false;
        } else if (!entry->hard_link.empty()) {
            writer.add_hard_link(file.path, entry->hard_link);
        } else if (file.type == FileType::file && is_installed_metadata(file.path)) {
            const std::string text = read_all(archive.content(), max_info_size, file.path);
            writer.facts().distributions.push_back(parse_metadata(text));
            put(file, chunks_of(text), listed->second);
        } else {
            put(file, archive.content(), listed->second);
        }
    }
    for (const auto& folder : contents.folders) {
        if (path::is_safe(folder)) {
            put({folder, FileType::folder}, {}, {});
        }
    }
    for (const auto& listed : contents.paths) {
        if (!writer.has(listed.first)) {
            throw Error(Exit::damaged,
                        fmt::format("it lists the file {}, but does not hold it", listed.first));
        }
    }
    return true;
}

/// Moves a .conda file's reader to its "info-" or "pkg-" member.
Chunks open_part(ArchiveReader& zip, std::string_view part) {
    while (const auto entry = zip.next()) {
        if (entry->file.path.starts_with(part) && entry->file.path.ends_with(".tar.zst")) {
            return zip.content();
        }
    }
    throw Error(Exit::damaged, fmt::format("it is not a conda package: it has no {}*.tar.zst", part));
}

void convert_zip(const std::string& file, LayerWriter& writer) {
    InfoFiles info;
    uint64_t window = 0;
    {
        ArchiveReader zip(file);
        ArchiveReader archive(open_part(zip, "info-"));
        info = read_info(archive);
        ArchiveReader again(file);
        window = zstd::window_size(open_part(again, "pkg-")());
    }
    for (bool may_adopt = window != 0;; may_adopt = false) {
        const Contents contents = read_contents(info, writer.facts());
        const bool small_window = window <= max_window;
        const bool adopt = may_adopt && (small_window || (contents.size != 0 && contents.size <= max_window));
        ArchiveReader zip(file);
        const Chunks compressed = open_part(zip, "pkg-");
        const Chunks tar = adopt ? writer.adopt(compressed) : zstd::decompress(compressed, 31);
        uint64_t size = 0;
        const Chunks measured = [&] {
            const std::string_view chunk = tar();
            size += chunk.size();
            return chunk;
        };
        ArchiveReader archive(measured);
        const bool copied = copy_files(archive, contents, adopt, info, writer);
        while (!measured().empty()) {
        }
        if (!adopt || (copied && (small_window || size <= max_window))) {
            return;
        }
        writer.restart();
    }
}

void convert_tar(const std::string& file, LayerWriter& writer) {
    ArchiveReader start(file);
    InfoFiles info = read_info(start);
    // info/ nearly always comes first. If more of it turns up among the files, they are read once more.
    for (size_t known = 0; known != info.size();) {
        known = info.size();
        writer.restart();
        ArchiveReader archive(file);
        copy_files(archive, read_contents(info, writer.facts()), false, info, writer);
    }
}

} // namespace

void convert_conda(const std::string& file, LayerWriter& writer) {
    if (File::open(file).slice(0, 2) == "PK") {
        convert_zip(file, writer);
    } else {
        convert_tar(file, writer);
    }
}

bool is_conda_package(const std::string& file, std::string_view name) {
    if (!name.ends_with(".tar.bz2")) {
        return name.ends_with(".conda");
    }
    ArchiveReader archive(file);
    return read_info(archive).contains("info/index.json");
}

Placement noarch_placement(const Python& python, const Layout& layout) {
    return {{{"site-packages", python.site_packages}, {"python-scripts", layout.programs}}};
}

} // namespace envpack
