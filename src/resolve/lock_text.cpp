#include "base/path.hpp"
#include "fetch/hub_listing.hpp"
#include "manifest/yaml.hpp"
#include "resolve/lock.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr uint64_t lock_format = 1;
constexpr std::string_view lock_heading = "# Written by `envpack lock`.";

/// In the order of the enum.
const Strings pip_source_names{"wheel", "sdist", "folder", "git"};

/// One line of a pin. `value` is YAML already.
std::string raw_field(std::string_view key, std::string_view value) {
    return fmt::format("        {}: {}\n", key, value);
}

/// An empty value is left out.
std::string text_field(std::string_view key, std::string_view value) {
    if (value.empty()) {
        return {};
    }
    return raw_field(key, yaml_scalar(value));
}

/// An empty list is left out.
std::string list_field(std::string_view key, const Strings& values) {
    if (values.empty()) {
        return {};
    }
    Strings scalars;
    for (const auto& value : values) {
        scalars.push_back(yaml_scalar(value));
    }
    return raw_field(key, fmt::format("[{}]", join(scalars, ", ")));
}

std::string encode_pin(const Artifact& pin) {
    std::string text = fmt::format("      - name: {}\n", yaml_scalar(pin.name));
    text += text_field("version", pin.version);
    text += text_field("file", pin.file);
    text += raw_field("sha256", fmt::format("\"{}\"", pin.sha256.hex()));
    if (pin.size != 0) {
        text += raw_field("size", std::to_string(pin.size));
    }
    text += text_field("url", pin.url);
    return text;
}

std::string encode_pin(const CondaPin& pin) {
    std::string text = encode_pin(static_cast<const Artifact&>(pin));
    text += text_field("build", pin.build);
    text += text_field("channel", pin.channel);
    text += text_field("subdir", pin.subdir);
    text += list_field("depends", pin.depends);
    text += list_field("constrains", pin.constrains);
    return text;
}

std::string encode_pin(const PipPin& pin) {
    std::string text = encode_pin(static_cast<const Artifact&>(pin));
    text += text_field("source", pip_source_names.at(static_cast<size_t>(pin.source)));
    if (pin.direct) {
        text += raw_field("direct", "true");
    }
    text += text_field("commit", pin.commit);
    text += text_field("subdirectory", pin.subdirectory);
    return text;
}

std::string encode_pin(const FilePin& pin) {
    return encode_pin(static_cast<const Artifact&>(pin)) + text_field("into", pin.into);
}

/// On one line, since there may be thousands.
std::string encode_pinned_file(const PinnedFile& file) {
    std::string fields = "path: " + yaml_scalar(escape_bytes(file.path));
    if (file.type == FileType::link) {
        fields += ", link: " + yaml_scalar(escape_bytes(file.target));
    } else if (file.type == FileType::folder) {
        fields += ", folder: true";
    } else {
        fields += fmt::format(", sha256: \"{}\", size: {}", file.sha256.hex(), file.size);
    }
    if (file.executable) {
        fields += ", executable: true";
    }
    if (file.names_prefix) {
        fields += ", names_prefix: true";
    }
    return fmt::format("          - {{{}}}\n", fields);
}

std::string encode_pinned_files(const std::vector<PinnedFile>& files) {
    std::string text = files.empty() ? "" : "        files:\n";
    for (const PinnedFile& file : files) {
        text += encode_pinned_file(file);
    }
    return text;
}

std::string encode_pin(const ModelPin& pin) {
    std::string text = fmt::format("      - repo: {}\n", yaml_scalar(pin.repository));
    text += text_field("revision", pin.revision);
    text += raw_field("commit", fmt::format("\"{}\"", pin.commit));
    text += text_field("renamed_to", pin.renamed_to);
    text += text_field("license", pin.license);
    text += text_field("url", pin.url);
    return text + encode_pinned_files(pin.files);
}

std::string encode_prefetch(const std::optional<PrefetchPin>& pin) {
    if (!pin) {
        return {};
    }
    return "    prefetch:\n" + raw_field("basis", fmt::format("\"{}\"", pin->basis.hex())) +
           encode_pinned_files(pin->files);
}

template <typename Pin>
Strings references_to(const std::vector<Pin>& pins) {
    Strings references;
    for (const Pin& pin : pins) {
        references.push_back(pin.reference());
    }
    return references;
}

std::string encode_pin(const BuildPlan& plan) {
    std::string text = fmt::format("      - name: {}\n", yaml_scalar(plan.name));
    text += text_field("version", plan.version);
    text += raw_field("basis", fmt::format("\"{}\"", plan.basis.hex()));
    text += list_field("needs", plan.needs);
    text += list_field("locked", plan.locked);
    text += list_field("conda", references_to(plan.conda));
    text += list_field("pip", references_to(plan.pip));
    return text;
}

/// An empty list is left out.
template <typename Pin>
std::string encode_pins(std::string_view key, const std::vector<Pin>& pins) {
    if (pins.empty()) {
        return {};
    }
    std::string text = fmt::format("    {}:\n", key);
    for (const Pin& pin : pins) {
        text += encode_pin(pin);
    }
    return text;
}

std::string encode_inputs(const LockInputs& inputs) {
    std::string text = "    requests:\n";
    for (const auto& [key, lines] : inputs.by_key) {
        text += fmt::format("      {}:\n", key);
        for (const auto& line : lines) {
            text += fmt::format("        - {}\n", yaml_scalar(line));
        }
    }
    return text;
}

/// Reads text that becomes part of a file's name, and so must not lead to another folder.
std::string name_part(const Yaml& value) {
    std::string text = value.text();
    const bool is_one_name = path::is_safe(text) && !contains(text, "/");
    if (!text.empty() && !is_one_name) {
        throw value.error(fmt::format("'{}' cannot be a {}", text, value.key()));
    }
    return text;
}

Artifact decode_artifact(const Yaml& item) {
    // Both calls throw if the field is missing.
    item["name"].required_text();
    item["sha256"].required_text();
    return {.name = name_part(item["name"]),
            .version = name_part(item["version"]),
            .file = name_part(item["file"]),
            .sha256 = item["sha256"].digest().value_or(Digest()),
            .size = item["size"].number().value_or(0),
            .url = item["url"].text()};
}

CondaPin decode_conda_pin(const Yaml& item) {
    CondaPin pin{decode_artifact(item)};
    pin.build = name_part(item["build"]);
    pin.channel = item["channel"].text();
    pin.subdir = name_part(item["subdir"]);
    pin.depends = item["depends"].texts();
    pin.constrains = item["constrains"].texts();
    return pin;
}

std::optional<PipSource> pip_source_named(const std::string& name) {
    const auto found = std::ranges::find(pip_source_names, name);
    if (found == pip_source_names.end()) {
        return std::nullopt;
    }
    return static_cast<PipSource>(found - pip_source_names.begin());
}

PipPin decode_pip_pin(const Yaml& item) {
    const std::optional<PipSource> source = pip_source_named(item["source"].text());
    const std::string subdirectory = item["subdirectory"].text();
    const std::string commit = item["commit"].text();
    const bool subdirectory_is_safe = subdirectory.empty() || path::is_safe(subdirectory);
    const bool commit_is_hex = commit.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (!source || !subdirectory_is_safe || !commit_is_hex) {
        throw item.error("this package's source, commit or subdirectory is not one that envpack writes");
    }
    PipPin pin{decode_artifact(item)};
    pin.source = *source;
    pin.direct = item["direct"].text() == "true";
    pin.commit = commit;
    pin.subdirectory = subdirectory;
    return pin;
}

PinnedFile decode_pinned_file(const Yaml& item) {
    PinnedFile file{.path = percent_decode(item["path"].exact_text()),
                    .executable = item["executable"].text() == "true",
                    .names_prefix = item["names_prefix"].text() == "true",
                    .target = percent_decode(item["link"].exact_text())};
    if (!path::is_safe(file.path)) {
        throw item.error(fmt::format("'{}' cannot be a path", item["path"].text()));
    }
    if (!file.target.empty()) {
        file.type = FileType::link;
    } else if (item["folder"].text() == "true") {
        file.type = FileType::folder;
    } else {
        item["sha256"].required_text();
        file.sha256 = item["sha256"].digest().value_or(Digest());
        file.size = item["size"].number().value_or(0);
    }
    return file;
}

std::vector<PinnedFile> decode_pinned_files(const Yaml& list) {
    std::vector<PinnedFile> files;
    for (const Yaml& item : list.items()) {
        files.push_back(decode_pinned_file(item));
    }
    return files;
}

ModelPin decode_model_pin(const Yaml& item) {
    ModelPin pin{.repository = item["repo"].required_text(),
                 .revision = item["revision"].required_text(),
                 .commit = item["commit"].required_text(),
                 .license = item["license"].text(),
                 .url = item["url"].text(),
                 .renamed_to = item["renamed_to"].text(),
                 .files = decode_pinned_files(item["files"])};
    if (!is_commit_id(pin.commit) || !is_hub_repository(pin.current_name())) {
        throw item.error("this model's name or commit is not one that envpack writes");
    }
    return pin;
}

void decode_data(const Yaml& platform, Lock& lock) {
    for (const Yaml& item : platform["files"].items()) {
        lock.files.push_back({decode_artifact(item), item["into"].text()});
    }
    for (const Yaml& item : platform["models"].items()) {
        lock.models.push_back(decode_model_pin(item));
    }
    if (const Yaml prefetch = platform["prefetch"]; !prefetch.is_absent()) {
        lock.prefetch = PrefetchPin{.basis = prefetch["basis"].digest().value_or(Digest()),
                                    .files = decode_pinned_files(prefetch["files"])};
    }
}

template <typename Pin>
std::vector<Pin> referred_pins(const Yaml& list, const std::map<std::string, Pin>& by_reference) {
    std::vector<Pin> pins;
    for (const auto& reference : list.texts()) {
        if (!by_reference.contains(reference)) {
            throw list.error(fmt::format("build_{} has no {}", list.key(), reference));
        }
        pins.push_back(by_reference.at(reference));
    }
    return pins;
}

std::vector<BuildPlan> decode_builds(const Yaml& platform) {
    std::map<std::string, CondaPin> conda;
    for (const Yaml& item : platform["build_conda"].items()) {
        const CondaPin pin = decode_conda_pin(item);
        conda[pin.reference()] = pin;
    }
    std::map<std::string, PipPin> pip;
    for (const Yaml& item : platform["build_pip"].items()) {
        const PipPin pin = decode_pip_pin(item);
        pip[pin.reference()] = pin;
    }
    std::vector<BuildPlan> builds;
    for (const Yaml& item : platform["builds"].items()) {
        builds.push_back({.name = item["name"].required_text(),
                          .version = item["version"].text(),
                          .basis = item["basis"].digest().value_or(Digest()),
                          .needs = item["needs"].texts(),
                          .locked = item["locked"].texts(),
                          .conda = referred_pins(item["conda"], conda),
                          .pip = referred_pins(item["pip"], pip)});
    }
    return builds;
}

void check_lock_format(const Yaml& format) {
    if (format.is_absent()) {
        throw format.error("it has no format");
    }
    if (format.number() != lock_format) {
        throw format.error("a later envpack wrote this lock");
    }
}

} // namespace

// This must not call Target::describe(), however alike they look: that message may be reworded.
std::string lock_target_line(const Target& target) {
    Strings parts{target.subdir};
    if (!target.glibc.empty()) {
        parts.push_back("glibc " + target.glibc);
    }
    if (!target.driver.empty()) {
        parts.push_back("driver " + target.driver);
    }
    if (!target.driver_cuda.empty()) {
        parts.push_back("CUDA up to " + target.driver_cuda);
    }
    if (!target.gpus.empty()) {
        parts.push_back("compute capability " + join(target.gpus, " and "));
    }
    return join(parts, ", ");
}

std::string encode_lock(const Lock& lock, std::string_view subdir) {
    return encode_lock({{std::string(subdir), lock}});
}

std::string encode_lock(const std::map<std::string, Lock>& sections) {
    std::string text =
        fmt::format("{} Any mirror may serve these files: a url is only a hint.\n", lock_heading);
    text += fmt::format("format: {}\n", lock_format);
    text += "platforms:\n";
    for (const auto& [subdir, lock] : sections) {
        text += fmt::format("  {}:\n", subdir);
        text += encode_inputs(lock.inputs);
        text += encode_pins("conda", lock.conda);
        text += encode_pins("pip", lock.pip);
        text += encode_pins("archives", lock.archives);
        text += encode_pins("files", lock.files);
        text += encode_pins("models", lock.models);
        text += encode_prefetch(lock.prefetch);
        text += encode_pins("builds", lock.builds);
        text += encode_pins("build_conda", lock.build_conda());
        text += encode_pins("build_pip", lock.build_pip());
        text += encode_pins("builder_python", lock.builder_python);
    }
    return text;
}

Lock decode_lock(const std::string& text, const std::string& file, std::string_view subdir) {
    const Yaml root = Yaml::parse(text, file);
    check_lock_format(root["format"]);
    const Yaml platform = root["platforms"][subdir];
    const Yaml requests = platform["requests"];
    Lock lock;
    for (const Yaml& entry : requests.entries()) {
        lock.inputs.by_key[entry.key()] = entry.texts();
    }
    for (const Yaml& item : platform["conda"].items()) {
        lock.conda.push_back(decode_conda_pin(item));
    }
    for (const Yaml& item : platform["pip"].items()) {
        lock.pip.push_back(decode_pip_pin(item));
    }
    for (const Yaml& item : platform["archives"].items()) {
        lock.archives.push_back(decode_artifact(item));
    }
    for (const Yaml& item : platform["builder_python"].items()) {
        lock.builder_python.push_back(decode_conda_pin(item));
    }
    decode_data(platform, lock);
    lock.builds = decode_builds(platform);
    return lock;
}

bool is_lock_text(std::string_view text) {
    return contains(text, lock_heading) || trim(text).empty();
}

} // namespace envpack
