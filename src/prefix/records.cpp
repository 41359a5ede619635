#include "prefix/records.hpp"

#include "base/json.hpp"
#include "base/path.hpp"

namespace envpack {
namespace {

std::string conda_path_data(const RecordedFile& file) {
    const std::string start = "{\"_path\": " + json_quoted(file.path);
    if (file.entry == nullptr) {
        return start + R"(, "path_type": "pyc_file"})";
    }
    if (file.entry->type == FileType::link) {
        return start + R"(, "path_type": "softlink"})";
    }
    std::string placeholder;
    if (const Patches& patches = file.entry->patches; // not the former prefix of a packed environment
        contains(patches.placeholder, "_placehold") || patches.placeholder == default_placeholder()) {
        placeholder =
            fmt::format(R"(, "prefix_placeholder": {}, "file_mode": "{}")", json_quoted(patches.placeholder),
                        !patches.empty() && patches.sites[0].kind == SiteKind::c_string ? "binary" : "text");
    }
    return fmt::format(
        R"({}, "path_type": "hardlink", "sha256": "{}", "sha256_in_prefix": "{}", "size_in_bytes": {}{}}})",
        start, file.entry->sha256.hex(), file.sha256.hex(), file.size, placeholder);
}

std::string csv_field(const std::string& text) {
    return text.find_first_of(",\"\r\n") == std::string::npos ? text
                                                              : '"' + replace_all(text, "\"", "\"\"") + '"';
}

} // namespace

std::string conda_record_path(const Package& package) {
    return fmt::format("conda-meta/{}-{}-{}.json", package.name, package.version, package.build);
}

std::string conda_record(const Package& package, const std::vector<RecordedFile>& files) {
    // Joined as text: a JSON tree for a package of 15,000 files would take tens of megabytes.
    std::string text = "{\n";
    const Json record = Json::parse(package.conda_record);
    for (const auto& field : record.items()) {
        text += fmt::format("  {}: {},\n", json_quoted(field.key()), dump_json(field.value()));
    }
    text += "  \"link\": {\"source\": \"\", \"type\": 3},\n  \"files\": [";
    for (const RecordedFile& file : files) {
        text.append(&file == files.data() ? "\n    " : ",\n    ").append(json_quoted(file.path));
    }
    text += "\n  ],\n  \"paths_data\": {\"paths_version\": 1, \"paths\": [";
    for (const RecordedFile& file : files) {
        text.append(&file == files.data() ? "\n    " : ",\n    ").append(conda_path_data(file));
    }
    return text + "\n  ]}\n}\n";
}

std::string conda_history(const Index& index) {
    Json specs = Json::array();
    for (const Package& package : index.packages) {
        if (package.kind == PackageKind::conda && package.requested) {
            specs.push_back(package.name == "python" ? "python=" + major_minor(package.version)
                                                     : package.name);
        }
    }
    // No real time, so that equal installs are equal byte for byte.
    return fmt::format("==> 1970-01-02 00:00:00 <==\n# cmd: envpack install\n# update specs: {}\n",
                       dump_json(specs));
}

std::string wheel_record_path(const Package& package) {
    return path::join(package.dist_info, "RECORD");
}

std::string wheel_record(const Package& package, const std::vector<RecordedFile>& files) {
    const std::string_view site_packages = path::parent(package.dist_info);
    const auto field = [&](std::string_view path) {
        return csv_field(path::within(path, site_packages)
                             ? std::string(path.substr(site_packages.size() + 1))
                             : path::relative(path, site_packages));
    };
    std::string text;
    for (const RecordedFile& file : files) {
        const bool hashed =
            file.entry != nullptr && file.entry->type == FileType::file && !file.path.ends_with(".pyc");
        text += hashed ? fmt::format("{},sha256={},{}\n", field(file.path), file.sha256.base64(), file.size)
                       : field(file.path) + ",,\n";
    }
    return text + field(wheel_record_path(package)) + ",,\n";
}

} // namespace envpack
