#include "prefix/package_records.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"
#include "prefix/prefix_files.hpp"

namespace envpack {
namespace {

/// The fields of one line of CSV. Between quotes, a comma is plain text and two quotes stand for one.
Strings csv_fields(std::string_view line) {
    Strings fields(1);
    bool quoted = false;
    for (size_t i = 0; i < line.size(); ++i) {
        if (quoted && line.substr(i).starts_with(R"("")")) {
            fields.back() += '"';
            ++i;
        } else if (line[i] == '"') {
            quoted = !quoted;
        } else if (line[i] == ',' && !quoted) {
            fields.emplace_back();
        } else {
            fields.back() += line[i];
        }
    }
    return fields;
}

/// Empty unless it is a file that this user may read.
std::string text_if_readable(const std::string& file) {
    const bool can_be_read =
        fs::is_readable(file) && fs::status(file, fs::Follow::yes).kind == fs::Kind::file;
    return can_be_read ? read_file(file) : "";
}

std::string text_of(const Json& value) {
    return value.is_string() ? value.get<std::string>() : "";
}

bool is_conda_record(std::string_view path) {
    return path::parent(path) == conda_meta_folder && path.ends_with(".json");
}

/// By paths that may lead through links, or out of the prefix.
Strings listed_in(const std::string& root, const std::string& record) {
    const std::string location = path::join(root, record);
    Strings paths;
    if (is_conda_record(record)) {
        const Json json = parse_json_or_null(text_if_readable(location));
        for (const Json& file : member_of(json, "files")) {
            paths.push_back(text_of(file));
        }
        return paths;
    }
    for (const RecordEntry& row : parse_record(text_if_readable(location + "/RECORD"))) {
        paths.push_back(path::join(path::parent(record), row.path));
    }
    for (const auto& line : words(text_if_readable(location + "/installed-files.txt"), "\r\n")) {
        paths.push_back(path::join(record, line));
    }
    return paths;
}

/// `file` is an entry of a conda record's `paths_data`.
Declared declaration_of(const Json& file) {
    if (!text_of(member_of(file, "prefix_placeholder")).empty() || member_of(file, "file_mode").is_string()) {
        return member_of(file, "file_mode") == "binary" ? Declared::binary : Declared::text;
    }
    const std::string packaged = text_of(member_of(file, "sha256"));
    const std::string installed = text_of(member_of(file, "sha256_in_prefix"));
    const bool was_patched = !packaged.empty() && !installed.empty() && packaged != installed;
    return was_patched ? Declared::text_or_binary : Declared::nothing;
}

void add_records_in(const std::string& root, const std::string& folder, Strings& records) {
    const std::string location = path::join(root, folder);
    if (!fs::is_folder(location) || !fs::is_listable(location)) {
        return;
    }
    for (const auto& name : fs::list(location)) {
        std::string path = path::join(folder, name);
        if (record_around(path) == path) {
            records.push_back(std::move(path));
        }
    }
}

} // namespace

std::vector<RecordEntry> parse_record(std::string_view text) {
    std::vector<RecordEntry> files;
    for (const auto& line : words(text, "\r\n")) {
        const Strings fields = csv_fields(line); // the path, the hash and the size
        RecordEntry file{.path = fields[0]};
        if (fields.size() > 1 && fields[1].starts_with("sha256=")) {
            const std::string_view padded = after(fields[1], "=");
            file.sha256 = trim(padded, "=");
        }
        files.push_back(std::move(file));
    }
    return files;
}

std::vector<RecordEntry> files_of_conda_record(const Json& record) {
    std::map<std::string, RecordEntry> details;
    for (const Json& item : member_of(member_of(record, "paths_data"), "paths")) {
        if (string_at(item, "path_type") == "hardlink") {
            details[string_at(item, "_path")] = {.sha256 = string_at(item, "sha256_in_prefix"),
                                                 .declared = declaration_of(item)};
        }
    }
    std::vector<RecordEntry> files;
    for (const auto& path : strings_at(record, "files")) {
        files.push_back(details[path]);
        files.back().path = path;
    }
    return files;
}

std::string_view record_around(std::string_view path) {
    if (is_conda_record(path)) {
        return path;
    }
    for (std::string_view part = path; part.size() > path::root_length(part); part = path::parent(part)) {
        const bool is_metadata = part.ends_with(".dist-info") || part.ends_with(".egg-info");
        if (is_metadata && path::name(path::parent(part)) == site_packages_name) {
            return part;
        }
    }
    return {};
}

std::string project_of(std::string_view path) {
    const std::string_view record = record_around(path);
    if (record.empty()) {
        return {};
    }
    if (is_conda_record(record)) { // NAME-VERSION-BUILD.json, where only the name may have hyphens
        const std::string_view without_build = record.substr(0, record.rfind('-'));
        return std::string(without_build.substr(0, without_build.rfind('-')));
    }
    const std::string name = lower(before(path::stem(record), "-"));
    return path::join(path::parent(record), join(words(name, "._"), "_"));
}

Strings list_records(const std::string& root) {
    Strings records;
    add_records_in(root, std::string(conda_meta_folder), records);
    const Layout& layout = native_layout();
    if (layout.is_windows) {
        add_records_in(root, layout.site_packages(""), records);
        return records;
    }
    const std::string libraries = path::join(root, layout.libraries);
    for (const auto& name : fs::list_if_folder(libraries)) {
        if (name.starts_with("python") && fs::status(path::join(libraries, name)).kind == fs::Kind::folder) {
            add_records_in(root, layout.site_packages(name), records);
        }
    }
    return records;
}

RecordedPackage read_recorded_package(const std::string& root, const std::string& record) {
    Strings listed = listed_in(root, record);
    listed.push_back(record);
    if (fs::status(path::join(root, record)).kind == fs::Kind::folder) {
        append(listed, contents_of(root, record).files);
    }
    const std::string real_root = fs::real_path(root);
    path::Set files;
    for (const auto& path : listed) {
        const std::string spelled = path::normal(path::join(real_root, path));
        const std::string folder = fs::intended_path(std::string(path::parent(spelled)));
        if (!path::within(folder, real_root) || !fs::is_listable(folder)) {
            continue;
        }
        const std::string location = path::join(folder, path::name(spelled));
        const fs::Kind kind = fs::status(location).kind;
        const std::string inside = path::relative(location, real_root);
        if ((kind == fs::Kind::file || kind == fs::Kind::link) && !path::within(inside, state_folder)) {
            files.insert(inside);
        }
    }
    return {.record = record, .files = {files.begin(), files.end()}};
}

DeclaredFiles read_declared_files(const std::string& root) {
    Strings records;
    add_records_in(root, std::string(conda_meta_folder), records);
    DeclaredFiles declared;
    for (const auto& record : records) {
        const Json json = parse_json_or_null(text_if_readable(path::join(root, record)));
        for (const Json& file : member_of(member_of(json, "paths_data"), "paths")) {
            const Declared kind = declaration_of(file);
            if (kind != Declared::nothing) {
                declared[text_of(member_of(file, "_path"))] = kind;
            }
        }
    }
    return declared;
}

} // namespace envpack
