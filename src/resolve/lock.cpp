#include "resolve/lock.hpp"

#include "base/path.hpp"
#include "manifest/yaml.hpp"

#include <algorithm>
#include <set>

namespace envpack {
namespace {

constexpr uint64_t lock_format = 1;
constexpr std::string_view heading = "# Written by `envpack lock`.";
const Strings source_names{"wheel", "sdist", "folder", "git"};

std::string field(std::string_view key, std::string_view value) {
    return value.empty() ? "" : fmt::format("        {}: {}\n", key, yaml_scalar(value));
}

std::string field(std::string_view key, const Strings& values) {
    Strings scalars;
    for (const auto& value : values) {
        scalars.push_back(yaml_scalar(value));
    }
    return values.empty() ? "" : fmt::format("        {}: [{}]\n", key, join(scalars, ", "));
}

std::string encode(const Artifact& pin) {
    return fmt::format("      - name: {}\n", yaml_scalar(pin.name)) + field("version", pin.version) +
           field("file", pin.file) + fmt::format("        sha256: \"{}\"\n", pin.sha256.hex()) +
           (pin.size == 0 ? "" : fmt::format("        size: {}\n", pin.size)) + field("url", pin.url);
}

std::string encode(const CondaPin& pin) {
    return encode(static_cast<const Artifact&>(pin)) + field("build", pin.build) +
           field("channel", pin.channel) + field("subdir", pin.subdir) + field("depends", pin.depends) +
           field("constrains", pin.constrains);
}

std::string encode(const PipPin& pin) {
    return encode(static_cast<const Artifact&>(pin)) +
           field("source", source_names.at(static_cast<size_t>(pin.source))) +
           (pin.direct ? "        direct: true\n" : "") + field("commit", pin.commit) +
           field("subdirectory", pin.subdirectory);
}

template <typename Pin>
std::string section(std::string_view key, const std::vector<Pin>& pins) {
    std::string text = pins.empty() ? "" : fmt::format("    {}:\n", key);
    for (const Pin& pin : pins) {
        text += encode(pin);
    }
    return text;
}

/// Text that becomes part of a file's name.
std::string name_part(const Yaml& value) {
    std::string text = value.text();
    if (!text.empty() && (!path::is_safe(text) || contains(text, "/"))) {
        throw value.error(fmt::format("'{}' cannot be a {}", text, value.key()));
    }
    return text;
}

Artifact decode_artifact(const Yaml& item) {
    item["name"].required_text();
    item["sha256"].required_text();
    return {name_part(item["name"]),           name_part(item["version"]),
            name_part(item["file"]),           item["sha256"].digest().value_or(Digest()),
            item["size"].number().value_or(0), item["url"].text()};
}

PipPin decode_pip(const Yaml& item) {
    const auto source = std::find(source_names.begin(), source_names.end(), item["source"].text());
    const std::string subdirectory = item["subdirectory"].text();
    const std::string commit = item["commit"].text();
    if (source == source_names.end() || (!subdirectory.empty() && !path::is_safe(subdirectory)) ||
        commit.find_first_not_of("0123456789abcdef") != std::string::npos) {
        throw item.error("this package's source, commit or subdirectory is not one that envpack writes");
    }
    return {decode_artifact(item), static_cast<PipSource>(source - source_names.begin()),
            item["direct"].text() == "true", commit, subdirectory};
}

} // namespace

Strings CondaPin::dependency_names() const {
    Strings names;
    for (const auto& spec : depends) {
        names.push_back(spec.substr(0, spec.find_first_of(" <>=!~[")));
    }
    return names;
}

std::vector<const CondaPin*> closure(const std::vector<CondaPin>& pins, const Strings& roots,
                                     std::string_view except) {
    std::map<std::string_view, const CondaPin*> unvisited;
    for (const CondaPin& pin : pins) {
        unvisited[pin.name] = &pin;
    }
    unvisited.erase(except);
    std::vector<const CondaPin*> ordered;
    const std::function<void(const std::string&)> visit = [&](const std::string& name) {
        if (const auto node = unvisited.extract(name)) {
            for (const auto& dependency : node.mapped()->dependency_names()) {
                visit(dependency);
            }
            ordered.push_back(node.mapped());
        }
    };
    std::for_each(roots.begin(), roots.end(), visit);
    return ordered;
}

std::string encode_lock(const Lock& lock, std::string_view subdir) {
    std::string text = fmt::format(
        "{} Any mirror may serve these files: a url is only a hint.\nformat: {}\nplatforms:\n  {}:\n"
        "    requests:\n",
        heading, lock_format, subdir);
    for (const auto& [kind, lines] : lock.requests) {
        text += fmt::format("      {}:\n", kind);
        for (const auto& line : lines) {
            text += fmt::format("        - {}\n", yaml_scalar(line));
        }
    }
    return text + section("conda", lock.conda) + section("pip", lock.pip) +
           section("archives", lock.archives);
}

Lock decode_lock(const std::string& text, const std::string& file, std::string_view subdir) {
    const Yaml root = Yaml::parse(text, file);
    if (root["format"].number() != lock_format) {
        throw root["format"].error(root["format"].is_absent() ? "it has no format"
                                                              : "a later envpack wrote this lock");
    }
    const Yaml platform = root["platforms"][subdir];
    Lock lock;
    const Yaml requests = platform["requests"];
    for (const Yaml& entry : requests.entries()) {
        lock.requests[entry.key()] = entry.texts();
    }
    for (const Yaml& item : platform["conda"].items()) {
        lock.conda.push_back({decode_artifact(item), name_part(item["build"]), item["channel"].text(),
                              name_part(item["subdir"]), item["depends"].texts(),
                              item["constrains"].texts()});
    }
    for (const Yaml& item : platform["pip"].items()) {
        lock.pip.push_back(decode_pip(item));
    }
    for (const Yaml& item : platform["archives"].items()) {
        lock.archives.push_back(decode_artifact(item));
    }
    return lock;
}

bool is_lock_text(std::string_view text) {
    return contains(text, heading) || trim(text).empty();
}

} // namespace envpack
