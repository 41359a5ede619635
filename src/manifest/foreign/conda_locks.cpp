#include "manifest/foreign/conda_locks.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "manifest/channel.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "package/metadata.hpp"

#include <algorithm>
#include <map>

namespace envpack {
namespace {

/// Reads a conda package's name, version, build, subdir and channel from its URL or path.
LockedCondaPackage locked_conda_package(const std::string& location, const std::string& origin) {
    const std::string name = url::file_name(location);
    const std::string_view ending = name.ends_with(".conda") ? ".conda" : ".tar.bz2";
    Strings fields = split(name.substr(0, name.rfind(ending)), '-');
    if (!name.ends_with(ending) || fields.size() < 3 || has(fields, "") || contains(name, "/")) {
        throw mistake(origin, fmt::format("'{}' is not a conda package's file", url::redacted(location)),
                      "its name must be NAME-VERSION-BUILD.conda or .tar.bz2; build a source package first");
    }
    LockedCondaPackage package{.file = {.name = name, .location = location}, .origin = origin};
    package.build = fields.back();
    fields.pop_back();
    package.version = fields.back();
    fields.pop_back();
    package.name = lower(join(fields, "-"));

    const std::string_view address = url::is_remote(location) ? before(location, "?") : location;
    const std::string_view folder = path::parent(address);
    if (is_conda_subdir(path::name(folder))) {
        package.subdir = path::name(folder);
        package.channel_location = std::string(path::parent(folder)) + location.substr(address.size());
        package.channel = channel_name(package.channel_location);
    }
    return package;
}

ForeignLock with_pip_packages(std::vector<LockedCondaPackage> conda, const std::vector<Candidate>& pip) {
    return {.conda = std::move(conda), .pip_for = [pip](const std::string& /*python*/) { return pip; }};
}

/// `hashes` has them under the keys "sha256" and "md5".
void add_listed_hashes(CandidateFile& file, const Yaml& hashes) {
    for (const char* algorithm : {"sha256", "md5"}) {
        file.add_hash(algorithm, hashes[algorithm].text(), hashes.origin());
    }
}

Candidate listed_pip_package(const Yaml& record, const std::string& location, const Yaml& hashes,
                             const ProjectSource& source) {
    Candidate candidate = candidate_at(location, source.folder(), record.origin());
    candidate.name = package_name_in(record["name"]);
    candidate.version = record["version"].text();
    if (!candidate.files.empty()) {
        add_listed_hashes(candidate.files.front(), hashes);
    }
    return candidate;
}

Error other_platforms_only(const Yaml& where, const Platform& platform, const Strings& others) {
    std::string cause = "it has no package for " + platform.subdir;
    if (!others.empty()) {
        cause += ", only for " + join(others, " and ");
    }
    return where.error(cause,
                       fmt::format("add {} to the project's platforms, and lock it again", platform.subdir));
}

/// Each record under `packages`, by its location. Until version 6, that was under `url` or `path`.
std::map<std::string, Yaml> pixi_records(const Yaml& root) {
    std::map<std::string, Yaml> records;
    for (const Yaml& record : root["packages"].items()) {
        for (const char* key : {"conda", "pypi", "url", "path"}) {
            if (!record[key].is_absent()) {
                records.emplace(record[key].text(), record);
            }
        }
    }
    return records;
}

Yaml pixi_environment(const Yaml& root, const ProjectSource& source) {
    const std::string name = source.environment.empty() ? "default" : source.environment;
    const Yaml environments = root["environments"];
    if (environments[name].is_absent()) {
        throw unknown_selection(source.file, "environment", name, environments.keys());
    }
    return environments[name];
}

/// From version 7 on, a platform may have a name of its own beside its subdir.
Yaml pixi_packages(const Yaml& root, const Yaml& environment, const Platform& platform) {
    const Yaml by_platform = environment["packages"];
    Strings names{platform.subdir};
    for (const Yaml& named : root["platforms"].items()) {
        if (named["subdir"].text() == platform.subdir) {
            names.push_back(named["name"].text());
        }
    }
    for (const auto& name : names) {
        if (!by_platform[name].is_absent()) {
            return by_platform[name];
        }
    }
    throw other_platforms_only(environment, platform, by_platform.keys());
}

LockedCondaPackage pixi_conda_package(const Yaml& record, const std::string& location) {
    LockedCondaPackage package = locked_conda_package(location, record.origin());
    add_listed_hashes(package.file, record);
    package.file.size = record["size"].number().value_or(0);
    package.depends = record["depends"].texts();
    package.constrains = record["constrains"].texts();
    return package;
}

/// conda-lock writes a variable as $NAME, in a login or a token.
std::string conda_lock_location(const Yaml& record, const ProjectSource& source) {
    return url::locate(url::with_braced_variables(record["url"].required_text()), source.folder());
}

LockedCondaPackage conda_lock_package(const Yaml& record, const ProjectSource& source) {
    LockedCondaPackage package = locked_conda_package(conda_lock_location(record, source), record.origin());
    add_listed_hashes(package.file, record["hash"]);
    package.depends = Strings();
    const Yaml dependencies = record["dependencies"];
    for (const Yaml& dependency : dependencies.entries()) {
        package.depends->emplace_back(trim(dependency.key() + " " + dependency.text()));
    }
    return package;
}

Candidate conda_lock_pip_package(const Yaml& record, const ProjectSource& source) {
    const std::string location = url::with_braced_variables(record["url"].required_text());
    Candidate candidate = listed_pip_package(record, location, record["hash"], source);
    candidate.direct = candidate.direct || !record["source"].is_absent();
    return candidate;
}

std::string category_of(const Yaml& record) {
    return record["category"].is_absent() ? "main" : normal_name(record["category"].text());
}

/// "URL#MD5", "URL#SHA256" or "URL#sha256:SHA256". A relative path starts at the current folder.
LockedCondaPackage explicit_package(std::string_view line, const std::string& origin) {
    const std::string written = url::with_braced_variables(before(line, "#"));
    LockedCondaPackage package = locked_conda_package(url::locate(written, fs::absolute(".")), origin);
    const std::string digits = replace_all(after(line, "#"), "sha256:", "");
    package.file.add_hash(digits.size() == hash_digits("md5") ? "md5" : "sha256", digits, origin);
    return package;
}

} // namespace

ForeignLock read_pixi_lock(const Yaml& root, const ProjectSource& source, const Platform& platform) {
    const std::string version = root["version"].required_text();
    if (!has({"4", "5", "6", "7"}, version)) {
        throw unknown_format_version(root["version"].origin(), version, "4 to 7");
    }
    if (!source.groups.empty() || !source.extras.empty()) {
        throw Error(Exit::usage, fmt::format("cannot use {}: it has no groups or extras", source.file),
                    "choose one of its environments, with --environment");
    }
    const std::map<std::string, Yaml> records = pixi_records(root);
    std::vector<LockedCondaPackage> conda;
    std::vector<Candidate> pip;
    for (const Yaml& item : pixi_packages(root, pixi_environment(root, source), platform).items()) {
        if (!item["conda_source"].is_absent()) {
            throw item.error(fmt::format("{} is a conda package that pixi builds from source",
                                         item["conda_source"].text()),
                             "build it with `pixi build`, and depend on the file; or use `envpack pack`");
        }
        const bool is_conda = !item["conda"].is_absent();
        const std::string location = item[is_conda ? "conda" : "pypi"].required_text();
        if (!records.contains(location)) {
            throw item.error("this package is not described under `packages`", "run `pixi lock` again");
        }
        const Yaml& record = records.at(location);
        if (is_conda) {
            conda.push_back(pixi_conda_package(record, url::locate(location, source.folder())));
        } else {
            pip.push_back(listed_pip_package(record, location, record, source));
        }
    }
    return with_pip_packages(std::move(conda), pip);
}

ForeignLock read_conda_lock(const Yaml& root, const ProjectSource& source, const Platform& platform) {
    if (!root["version"].is_absent() && root["version"].text() != "1") {
        throw unknown_format_version(root["version"].origin(), root["version"].text(), "1");
    }
    const Yaml locked_for = root["metadata"]["platforms"];
    if (!has(locked_for.texts(), platform.subdir)) {
        throw other_platforms_only(locked_for, platform, locked_for.texts());
    }
    Strings selected{"main"};
    append(selected, source.groups);
    append(selected, source.extras);

    Strings categories;
    Strings taken; // a package is listed once for each of its categories
    std::vector<LockedCondaPackage> conda;
    std::vector<Candidate> pip;
    for (const Yaml& record : root["package"].items()) {
        add_unique(categories, category_of(record));
        const std::string key = record["manager"].required_text() + " " + record["name"].text();
        const bool is_wanted =
            record["platform"].text() == platform.subdir && has(selected, category_of(record));
        if (!is_wanted || has(taken, key)) {
            continue;
        }
        taken.push_back(key);
        if (record["manager"].text() == "conda") {
            conda.push_back(conda_lock_package(record, source));
        } else {
            pip.push_back(conda_lock_pip_package(record, source));
        }
    }
    source.check_selection(categories, categories);
    return with_pip_packages(std::move(conda), pip);
}

bool is_explicit_list(std::string_view text) {
    return std::ranges::any_of(split(text, '\n'), [](const auto& line) { return trim(line) == "@EXPLICIT"; });
}

ForeignLock read_explicit_list(const std::string& text, const ProjectSource& source,
                               const Platform& platform) {
    source.check_selection({}, {});
    constexpr std::string_view pip_comment = "# pip "; // as conda-lock writes "# pip NAME @ URL"
    std::vector<LockedCondaPackage> conda;
    std::vector<Candidate> pip;
    const Strings lines = split(text, '\n');
    for (size_t i = 0; i < lines.size(); ++i) {
        const std::string origin = origin_of(source.file, i + 1);
        const Strings fields = words(lines[i]);
        if (lines[i].starts_with(pip_comment) && fields.size() > 4 && fields[3] == "@") {
            pip.push_back(candidate_at(url::with_braced_variables(fields[4]), source.folder(), origin));
            pip.back().name = normal_name(fields[2]);
            continue;
        }
        const std::string_view line = trim(before(lines[i], " #"));
        if (line.empty() || line.starts_with('#') || line == "@EXPLICIT") {
            continue;
        }
        if (!is_utf8(line)) {
            throw NotUtf8(source.file, i + 1);
        }
        const LockedCondaPackage& package = conda.emplace_back(explicit_package(line, origin));
        if (!has({"", "noarch", platform.subdir}, package.subdir)) {
            throw mistake(origin,
                          fmt::format("{} {} is for {}, and the target is {}", package.name, package.version,
                                      package.subdir, platform.subdir),
                          "give the output of `conda env export --no-builds`, which envpack can resolve");
        }
    }
    if (conda.empty()) {
        throw mistake(
            origin_of(source.file, lines.size()), "it lists no package after @EXPLICIT",
            "write it again with `conda list --explicit --sha256`, or give the output of `conda env export`");
    }
    return with_pip_packages(std::move(conda), pip);
}

} // namespace envpack
