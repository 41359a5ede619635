#include "package/conda_info.hpp"

#include "base/json.hpp"
#include "base/path.hpp"

#include <algorithm>
#include <array>

namespace envpack {
namespace {

constexpr std::string_view info_index = "info/index.json";
constexpr std::string_view info_paths = "info/paths.json";
constexpr std::string_view info_link = "info/link.json";
// Old packages have these two in place of paths.json.
constexpr std::string_view info_files = "info/files";
constexpr std::string_view info_has_prefix = "info/has_prefix";
constexpr std::array used_info_files{info_index, info_paths, info_link, info_files, info_has_prefix};

// Generous allowances for what a tar adds to its files' bytes: at its end, and for each file.
constexpr uint64_t tar_overhead = 16 * kib;
constexpr uint64_t tar_overhead_per_file = 2 * kib;

Scan scan_for(std::string_view file_mode, std::string placeholder) {
    if (placeholder.empty()) {
        return {};
    }
    const Scan::Kind kind = file_mode == "binary" ? Scan::Kind::binary : Scan::Kind::text;
    return {.kind = kind, .placeholder = std::move(placeholder)};
}

/// A file that states no size counts as a whole window, so that the package is not taken for a small one.
uint64_t listed_size(const Json& item, std::string_view path_type) {
    if (path_type == "softlink") {
        return 0;
    }
    const Json& size = member_of(item, "size_in_bytes");
    return size.is_number() ? size.get<uint64_t>() : max_window;
}

CondaListing from_paths_json(const Json& json) {
    if (json.value("paths_version", 1) != 1) {
        throw Error(Exit::failure, "its info/paths.json has a version that this envpack does not know");
    }
    CondaListing listing;
    uint64_t tar_size = tar_overhead;
    for (const Json& item : json.at("paths")) {
        std::string name = path::normal(string_at(item, "_path"));
        const std::string path_type = string_at(item, "path_type");
        if (path_type == "directory") {
            listing.folders.push_back(std::move(name));
            continue;
        }
        tar_size += tar_overhead_per_file + listed_size(item, path_type);
        listing.paths[std::move(name)] =
            scan_for(string_at(item, "file_mode"), string_at(item, "prefix_placeholder"));
    }
    listing.max_tar_size = tar_size;
    return listing;
}

/// A line of info/has_prefix is "PLACEHOLDER MODE PATH", or a lone path. Each may be in quotes.
void add_has_prefix_line(const std::string& line, CondaListing& listing) {
    const Strings fields = words(line);
    if (fields.empty()) {
        return;
    }
    const bool has_mode = fields.size() >= 3 && (fields[1] == "text" || fields[1] == "binary");
    if (has_mode) {
        const std::string_view placeholder = trim(fields[0], "\"'");
        const std::string& mode = fields[1];
        const std::string_view name = trim(after(line, " " + mode + " "), " \"'");
        listing.paths[path::normal(name)] = scan_for(mode, std::string(placeholder));
    } else {
        const std::string_view name = trim(line, " \"'");
        listing.paths[path::normal(name)] = scan_for("text", default_placeholder());
    }
}

CondaListing from_file_list(std::string_view files, std::string_view has_prefix) {
    CondaListing listing;
    for (const std::string& line : words(files, "\r\n")) {
        listing.paths[path::normal(line)] = {};
    }
    for (const std::string& line : words(has_prefix, "\r\n")) {
        add_has_prefix_line(line, listing);
    }
    return listing;
}

} // namespace

CondaInfo::CondaInfo(ArchiveReader& archive) {
    while (const auto entry = archive.next()) {
        collect(archive, entry->file);
        if (!path::within(entry->file.path, "info") && is_usable()) {
            break;
        }
    }
}

void CondaInfo::collect(ArchiveReader& archive, const FileEntry& file) {
    if (std::find(used_info_files.begin(), used_info_files.end(), file.path) != used_info_files.end()) {
        m_texts[file.path] = read_all(archive.content(), max_info_size, file.path);
    }
}

bool CondaInfo::has_index() const {
    return m_texts.contains(info_index);
}

bool CondaInfo::is_usable() const {
    return has_index() && (m_texts.contains(info_paths) || m_texts.contains(info_files));
}

std::string_view CondaInfo::text_of(std::string_view path) const {
    const auto found = m_texts.find(path);
    if (found == m_texts.end()) {
        return {};
    }
    return found->second;
}

void CondaInfo::read_facts(PackageFacts& facts) const {
    if (!is_usable()) {
        throw Error(Exit::damaged,
                    "it is not a conda package: info/index.json or the list of files is missing");
    }
    read_json(text_of(info_index), "its info/index.json", Exit::damaged, [&](const Json& index) {
        facts.conda_index = dump_json(index);
        facts.noarch_python = member_of(index, "noarch") == "python";
    });
    if (!m_texts.contains(info_link)) {
        return;
    }
    read_json(text_of(info_link), "its info/link.json", Exit::damaged, [&](const Json& link) {
        const Json& noarch = member_of(link, "noarch");
        if (member_of(noarch, "type") == "python") {
            facts.noarch_python = true;
        }
        facts.entry_points = strings_at(noarch, "entry_points");
    });
}

CondaListing CondaInfo::listing() const {
    if (m_texts.contains(info_paths)) {
        return read_json(text_of(info_paths), "its info/paths.json", Exit::damaged, from_paths_json);
    }
    return from_file_list(text_of(info_files), text_of(info_has_prefix));
}

} // namespace envpack
