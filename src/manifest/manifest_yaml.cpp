#include "manifest/manifest_yaml.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "manifest/channel.hpp"
#include "manifest/requirements_file.hpp"
#include "manifest/target_yaml.hpp"

#include <algorithm>
#include "activate/activation.hpp"

namespace envpack {
namespace {

std::string location_of(const Yaml& value, const Manifest& manifest) {
    const std::string text = value.required_text();
    const std::string scheme = lower(before(text, "://"));
    if (contains(text, "://") && !has({"http", "https", "file"}, scheme)) {
        throw value.error(fmt::format("cannot download from a {}:// URL", scheme),
                          "use http, https or a local path");
    }
    const std::string location = url::locate(text, manifest.folder());
    const std::string from_windows = replace_all(location, "\\", "/");
    return !url::is_remote(location) && !fs::exists(location) && fs::exists(from_windows)
               ? path::normal(from_windows)
               : location;
}

std::string existing_path(const Yaml& value, const Manifest& manifest) {
    std::string location = location_of(value, manifest);
    if (!fs::exists(location)) {
        throw value.error(fmt::format("there is no file or folder {}", location),
                          "a relative path starts at the manifest's folder");
    }
    return location;
}

Strings locations_of(const Yaml& list, const Manifest& manifest) {
    Strings locations;
    for (const Yaml& item : list.items()) {
        add_unique(locations, lower(item.text()) == default_index ? std::string(default_index)
                                                                  : location_of(item, manifest));
    }
    return locations;
}

MirrorList mirrored_from(const Yaml& item, const Manifest& manifest) {
    if (!item.is_mapping()) {
        return {"", locations_of(item, manifest)};
    }
    MirrorList mirrored{item.only({"name", "mirrors"})["name"].text(),
                        locations_of(item["mirrors"], manifest)};
    if (mirrored.mirrors.empty()) {
        throw item.error("'mirrors' is missing");
    }
    return mirrored;
}

void read_channels(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.items()) {
        if (item.is_mapping()) {
            MirrorList channel = mirrored_from(item, manifest);
            channel.name = channel.name.empty() ? channel_name(channel.mirrors[0]) : channel.name;
            manifest.channels.push_back(std::move(channel));
        } else if (lower(item.text()) != "nodefaults") {
            add_channel(manifest.channels, item.required_text(), manifest.folder());
        }
    }
}

void add_conda_package(const Yaml& item, Manifest& manifest) {
    MatchSpec request = parse_match_spec(item.required_text(), item.origin());
    if (!request.channel.empty()) {
        request.channel = add_channel(manifest.channels, request.channel, manifest.folder());
    }
    manifest.conda_packages.push_back(std::move(request));
}

void read_variables(const Yaml& mapping, Manifest& manifest) {
    for (const Yaml& entry : mapping.entries()) {
        if (!is_variable_name(entry.key())) {
            throw entry.error(fmt::format("'{}' cannot be a variable's name", entry.key()),
                              "use letters, digits and _");
        }
        if (entry.exact_text().find('\0') != std::string::npos) {
            throw entry.error("a variable cannot hold a NUL character");
        }
        manifest.variables[entry.key()] = entry.exact_text();
    }
}

void read_pip(const Yaml& section, Manifest& manifest) {
    section.only({"mirrors", "extra_indexes", "find_links", "packages", "requirements", "overrides"});
    PipSection& pip = manifest.pip;
    pip.mirrors = locations_of(section["mirrors"], manifest);
    for (const auto& [key, list] :
         {std::pair("extra_indexes", &pip.extra_indexes), {"find_links", &pip.find_links}}) {
        for (const Yaml& item : section[key].items()) {
            list->push_back(mirrored_from(item, manifest));
        }
    }
    for (const auto& [key, list] : {std::pair("packages", &pip.packages), {"overrides", &pip.overrides}}) {
        for (const Yaml& item : section[key].items()) {
            if (!list->empty() &&
                item.text().find_first_of("<>=!~") == 0) { // YAML splits [numpy>=1,<2] at the comma
                Requirement& last = list->back();
                last = parse_requirement(last.line("") + "," + item.text(), manifest.folder(), item.origin());
            } else {
                list->push_back(parse_requirement(item.required_text(), manifest.folder(), item.origin()));
            }
        }
    }
    for (const Yaml& item : section["requirements"].items()) {
        read_requirements_file(existing_path(item, manifest), manifest);
    }
}

std::optional<std::string> folder_in_prefix(const Yaml& value) {
    if (value.is_absent()) {
        return std::nullopt;
    }
    std::string folder = path::normal(replace_all(value.text(), "{prefix}", "."));
    if (!folder.empty() && !path::is_safe(folder)) {
        throw value.error(fmt::format("'{}' is outside the prefix", value.text()),
                          "give a relative path, such as share/models");
    }
    return folder;
}

void read_archive(const Yaml& item, Manifest& manifest) {
    item.only({"name", "urls", "url", "path", "sha256", "strip", "into"});
    ArchiveSpec archive{
        item["name"].text(), {}, item["sha256"].digest(), {{}, folder_in_prefix(item["into"])}};
    for (const char* key : {"path", "urls", "url"}) {
        append(archive.locations, locations_of(item[key], manifest));
    }
    if (archive.locations.empty()) {
        throw item.error("an archive needs 'urls' or 'path'");
    }
    if (const auto strip = item["strip"].number()) {
        archive.layout.strip = static_cast<unsigned>(std::min<uint64_t>(*strip, 1000));
    }
    archive.name = archive.name.empty() ? before(url::file_name(archive.locations[0]), ".") : archive.name;
    const auto same = [&](const ArchiveSpec& other) { return other.name == archive.name; };
    if (!is_environment_name(archive.name) ||
        std::any_of(manifest.archives.begin(), manifest.archives.end(), same)) {
        throw item["name"].error(fmt::format("'{}' cannot be this archive's name", archive.name),
                                 "give each archive a name of its own, of letters, digits and . _ - +");
    }
    manifest.archives.push_back(std::move(archive));
}

void read_files(const Yaml& item, Manifest& manifest) {
    const std::string source =
        existing_path(item.is_mapping() ? item.only({"path", "into"})["path"] : item, manifest);
    const std::string usual = fs::is_folder(source) ? path::join("share", path::name(source)) : "share";
    manifest.files.push_back(
        {source, item.is_mapping() ? folder_in_prefix(item["into"]).value_or(usual) : usual});
}

void read_checks(const Yaml& section, Manifest& manifest) {
    section.only({"imports", "commands"});
    manifest.checks = {section["imports"].texts(), section["commands"].texts()};
    for (const Yaml& item : section["imports"].items()) {
        if (is_ascii(item.text()) && percent_encode(item.text(), "._") != item.text()) {
            throw item.error(fmt::format("'{}' is not a module's name", item.text()),
                             "give what follows `import` in Python");
        }
    }
}

} // namespace

MatchSpec python_spec(std::string_view version, const std::string& origin) {
    const bool number = version.find_first_of("0123456789") == 0;
    if (!number && version.find_first_of("<>=~!") != 0) {
        throw mistake(origin, fmt::format("'{}' is not a version of Python", version),
                      "write one such as 3.11");
    }
    return parse_match_spec(fmt::format("python{}{}", number ? "=" : "", version), origin);
}

void read_envpack_yaml(const Yaml& root, Manifest& manifest) {
    root.only(
        {"name", "python", "target", "conda", "pip", "archives", "files", "exclude", "env", "tls", "check"});
    manifest.name = root["name"].required_text();
    if (!is_environment_name(manifest.name)) {
        throw root["name"].error(fmt::format("'{}' cannot be a name", manifest.name),
                                 "it becomes a file's name: use letters, digits and . _ - +");
    }
    manifest.target = read_target(root["target"], manifest.folder());
    if (const Yaml python = root["python"]; !python.is_absent()) {
        manifest.conda_packages.push_back(python_spec(python.text(), python.origin()));
    }
    const Yaml conda = root["conda"];
    read_channels(conda.only({"channels", "packages"})["channels"], manifest);
    if (manifest.channels.empty()) {
        manifest.channels = {{"conda-forge"}};
    }
    for (const Yaml& item : conda["packages"].items()) {
        if (!manifest.conda_packages.empty() && item.text().find_first_of("<>=!~") == 0) { // split at a comma
            manifest.conda_packages.back().rest += "," + join(words(item.text()), "");
        } else {
            add_conda_package(item, manifest);
        }
    }
    read_pip(root["pip"], manifest);
    for (const Yaml& item : root["archives"].items()) {
        read_archive(item, manifest);
    }
    for (const Yaml& item : root["files"].items()) {
        read_files(item, manifest);
    }
    manifest.exclude = root["exclude"].texts();
    read_variables(root["env"], manifest);
    const Yaml tls = root["tls"];
    for (const Yaml& item : tls.only({"ca_file", "insecure_hosts"})["ca_file"].items()) {
        manifest.ca_files.push_back(existing_path(item, manifest));
    }
    for (const auto& host : tls["insecure_hosts"].texts()) {
        manifest.insecure_hosts.push_back(lower(host));
    }
    read_checks(root["check"], manifest);
}

void read_environment_yaml(const Yaml& root, Manifest& manifest) {
    root.only({"name", "channels", "dependencies", "prefix", "variables", "platforms", "category"});
    manifest.name = root["name"].text();
    read_channels(root["channels"], manifest);
    if (manifest.channels.empty()) {
        manifest.channels = {{std::string(configured_channels)}};
    }
    for (const Yaml& item : root["dependencies"].items()) {
        if (!item.is_mapping()) {
            add_conda_package(item, manifest);
            continue;
        }
        for (const Yaml& line : item.only({"pip"})["pip"].items()) {
            read_requirements_line(line.text(), line.origin(), manifest);
        }
    }
    read_variables(root["variables"], manifest);
}

} // namespace envpack
