#include "pack/existing.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/plan.hpp"
#include "install/bytecode.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A record's word on one file.
struct Claim {
    std::string path;
    std::string hash; ///< hexadecimal or base64; empty if the record cannot tell
};

struct Record {
    Package package;
    std::vector<Claim> claims;
};

Record read_conda_record(const std::string& file) {
    return read_json(read_file(file), file, Exit::failure, [](Json json) {
        Record record{{PackageKind::conda, json.at("name"), json.at("version"), json.at("build"),
                       string_at(json, "fn"), string_at(json, "sha256"), string_at(json, "license")}};
        std::map<std::string, std::string> hashes;
        for (const Json& item : member_of(member_of(json, "paths_data"), "paths")) {
            if (string_at(item, "path_type") == "hardlink") {
                hashes[string_at(item, "_path")] = string_at(item, "sha256_in_prefix");
            }
        }
        for (const auto& path : strings_at(json, "files")) {
            record.claims.push_back({path, hashes[path]});
        }
        for (const char* local :
             {"files", "paths_data", "link", "extracted_package_dir", "package_tarball_full_path"}) {
            json.erase(local);
        }
        record.package.conda_record = without_credentials(dump_json(json));
        return record;
    });
}

/// The fields of one line of CSV.
Strings csv_fields(std::string_view line) {
    Strings fields(1);
    bool quoted = false;
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '"' && !(quoted && line.substr(i + 1).starts_with('"'))) {
            quoted = !quoted;
        } else if (line[i] == ',' && !quoted) {
            fields.emplace_back();
        } else {
            fields.back() += line[i];
            i += line[i] == '"' ? 1 : 0;
        }
    }
    return fields;
}

Record read_wheel_record(const std::string& root, const std::string& dist_info) {
    const Distribution distribution =
        parse_metadata(try_read_file(path::join(root, dist_info + "/METADATA")).value_or(""));
    Record record{{.kind = PackageKind::wheel,
                   .name = distribution.name.empty() ? std::string(path::name(dist_info)) : distribution.name,
                   .version = distribution.version,
                   .license = distribution.license.substr(0, 200),
                   .requested = fs::exists(path::join(root, dist_info + "/REQUESTED")),
                   .dist_info = dist_info}};
    for (auto& [path, hash] : parse_record(read_file(path::join(root, dist_info + "/RECORD")))) {
        record.claims.push_back({path::normal(path::join(path::parent(dist_info), path)), std::move(hash)});
    }
    return record;
}

/// conda's first, since pip installs over it.
std::vector<Record> read_records(const std::string& root, const Strings& paths) {
    std::vector<Record> records;
    std::set<std::string> condas;
    for (const auto& path : paths) {
        if (path::parent(path) == "conda-meta" && path.ends_with(".json")) {
            for (const Claim& claim :
                 records.emplace_back(read_conda_record(path::join(root, path))).claims) {
                condas.insert(claim.path);
            }
        }
    }
    for (const auto& path : paths) {
        const std::string folder(path::parent(path));
        if (path.ends_with(".dist-info/RECORD") && is_installed_metadata(folder + "/METADATA") &&
            !condas.contains(folder + "/METADATA")) {
            records.push_back(read_wheel_record(root, folder));
        }
    }
    return records;
}

void report_differences(const std::string& root, const Record& record,
                        const std::map<std::string, size_t>& owners, size_t number) {
    Strings edited;
    Strings gone;
    for (const auto& [path, hash] : record.claims) {
        const fs::Kind kind = path::is_safe(path) && !path.ends_with(".pyc")
                                  ? fs::status(path::join(root, path)).kind
                                  : fs::Kind::special;
        const bool taken = owners.contains(path) && owners.at(path) != number;
        if (kind == fs::Kind::absent) {
            gone.push_back(path);
        } else if (kind == fs::Kind::file && !hash.empty()) {
            const Digest digest = sha256_of_file(path::join(root, path));
            append(taken ? gone : edited,
                   digest.hex() == hash || digest.base64() == hash ? Strings() : Strings{path});
        }
    }
    const std::string hint = "the bundle has what is on the disk";
    if (!edited.empty()) {
        report::warn(fmt::format("{} of {} changed after the install: {}", counted(edited.size(), "file"),
                                 record.package.label(), join_some(edited, 5)),
                     hint);
    }
    if (!gone.empty()) {
        report::warn(fmt::format("{} of {} removed or replaced, as when pip upgrades a conda package: {}",
                                 counted(gone.size(), "file"), record.package.label(), join_some(gone)),
                     hint);
    }
}

} // namespace

std::vector<std::pair<std::string, std::string>> parse_record(std::string_view text) {
    std::vector<std::pair<std::string, std::string>> rows;
    for (const auto& line : words(text, "\r\n")) {
        const Strings fields = csv_fields(line);
        rows.emplace_back(fields[0], fields.size() > 1 && fields[1].starts_with("sha256=")
                                         ? trim(after(fields[1], "="), "=")
                                         : "");
    }
    return rows;
}

std::vector<FoundPackage> find_packages(const std::string& root, const Strings& paths, Workers& workers) {
    const std::vector<Record> records = read_records(root, paths);
    std::vector<FoundPackage> packages;
    std::map<std::string, size_t> owners;
    for (const Record& record : records) {
        for (const Claim& claim : record.claims) {
            owners[claim.path] = packages.size();
        }
        packages.push_back({record.package});
    }
    workers.for_each(records.size(), [&](size_t i) { report_differences(root, records[i], owners, i); });
    packages.push_back({{PackageKind::files, "other-files"}});
    for (const auto& path : paths) {
        FoundPackage& owner = owners.contains(path) ? packages[owners.at(path)] : packages.back();
        const bool made_anew = is_reserved_path(path, native_layout()) ||
                               path::name(path::parent(path)) == "__pycache__" ||
                               path == owner.package.dist_info + "/RECORD";
        if (!made_anew) {
            owner.paths.push_back(path);
        } else if (path == "conda-meta/pinned") {
            report::warn("conda-meta/pinned is left out");
        }
    }
    return packages;
}

std::optional<Python> find_python(const std::string& root) {
    const std::string executable = fs::is_present(root + "/bin/python") ? "bin/python" : "bin/python3";
    const std::string version = python_version(path::join(root, executable));
    for (const auto& name : fs::is_folder(root + "/lib") ? fs::list(root + "/lib") : Strings()) {
        const std::string site = fmt::format("lib/{}/site-packages", name);
        if (name.starts_with("python" + major_minor(version)) && fs::is_folder(path::join(root, site)) &&
            fs::status(root + "/lib/" + name).kind == fs::Kind::folder &&
            fs::is_present(path::join(root, executable))) {
            return Python{version.empty() ? std::string(trim(name, "pythont")) : version, executable, site,
                          !version.empty()};
        }
    }
    return std::nullopt;
}

Variables conda_variables(const std::string& root) {
    const std::string file = root + "/conda-meta/state";
    return read_json(try_read_file(file).value_or("{}"), file, Exit::failure, [](const Json& json) {
        Variables variables = json.value("env_vars", Variables());
        std::erase_if(variables, [](const auto& entry) { return entry.second == "***unset***"; });
        return variables;
    });
}

} // namespace envpack
