#include "manifest/target_yaml.hpp"

#include "fetch/url.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The versions that a key may have.
struct VersionRange {
    std::string_view lowest;
    std::string_view highest;
    std::string_view example;
};

constexpr VersionRange glibc_versions{
    .lowest = "2.17", .highest = "2.999", .example = "2.17 or later, as `ldd --version` prints it"};
constexpr VersionRange driver_versions{.lowest = "300",
                                       .highest = "9999",
                                       .example =
                                           "one such as 470.82.01; a CUDA version goes in driver_cuda"};
constexpr VersionRange cuda_versions{
    .lowest = "7", .highest = "99", .example = "one such as 11.4, as nvidia-smi prints it"};

bool is_number(std::string_view text) {
    return parse_number(text).has_value();
}

/// Empty if the value is absent.
std::string version_in(const Yaml& value, const VersionRange& range) {
    std::string text = value.text();
    if (text.empty()) {
        return text;
    }
    const bool is_dotted_number = std::ranges::all_of(split(text, '.'), is_number);
    const bool in_range =
        compare_versions(text, range.lowest) >= 0 && compare_versions(text, range.highest) <= 0;
    if (!is_dotted_number || !in_range) {
        throw value.error(fmt::format("'{}' cannot be the {} version", text, value.key()),
                          fmt::format("write {}", range.example));
    }
    return text;
}

/// "7.5", "sm_75" and "75" are the same.
std::string capability_of(const Yaml& item) {
    const Yaml value = item.is_mapping() ? item["capability"] : item;
    std::string text = replace_all(lower(value.text()), "sm_", "");
    if (text.size() == 1) {
        text += ".0";
    } else if (!text.empty() && !contains(text, ".")) {
        text.insert(text.size() - 1, ".");
    }
    const std::string_view minor = after(text, ".");
    if (!is_number(before(text, ".")) || !is_number(minor) || minor.size() != 1) {
        throw item.error("'gpus' takes compute capabilities, such as 7.5 for a T4",
                         "`envpack probe` on the server prints them");
    }
    return text;
}

std::string supported_platforms_hint() {
    return fmt::format("envpack builds for {} only", join(platform_names(), ", "));
}

void read_platform(const Yaml& value, Target& target) {
    const std::string subdir = lower(value.text());
    if (subdir.empty()) {
        return;
    }
    const Platform* platform = find_platform(subdir);
    if (platform == nullptr) {
        throw value.error(fmt::format("the platform {} is not supported", subdir),
                          supported_platforms_hint());
    }
    target.set_platform(*platform);
}

/// A section that has either key replaces both, since each tells of the other.
void read_driver(const Yaml& section, Target& target) {
    const std::string driver = version_in(section["driver"], driver_versions);
    const std::string cuda = version_in(section["driver_cuda"], cuda_versions);
    if (driver.empty() && cuda.empty()) {
        return;
    }
    target.driver = driver;
    target.driver_cuda = cuda.empty() ? cuda_of_driver(driver) : cuda;
}

void read_gpus(const Yaml& list, Target& target) {
    if (list.is_absent()) {
        return;
    }
    target.gpus.clear();
    for (const Yaml& item : list.items()) {
        add_unique(target.gpus, capability_of(item));
    }
    std::ranges::sort(target.gpus);
}

/// The keys that are absent leave `target` as it is.
void read_target_keys(const Yaml& section, Target& target) {
    read_platform(section["platform"], target);
    const std::string glibc = version_in(section["glibc"], glibc_versions);
    if (!glibc.empty() && !target.platform().is_windows()) {
        target.glibc = glibc;
    }
    read_driver(section, target);
    read_gpus(section["gpus"], target);
    if (!section["cpu_features"].is_absent()) {
        const std::string features = join(section["cpu_features"].texts(), " ");
        target.cpu_features = words(lower(features));
    }
}

bool is_windows_host(const Yaml& host) {
    const Platform* platform = find_platform(lower(host["platform"].text()));
    return platform != nullptr && platform->is_windows();
}

} // namespace

Target read_target(const Yaml& section, const std::string& folder) {
    section.only({"platform", "glibc", "driver", "driver_cuda", "gpus", "cpu_features", "host"});
    const std::string host = section["host"].text();
    Target target = host.empty() ? Target() : read_host_file(url::locate(host, folder));
    const std::string of_host = target.subdir;
    read_target_keys(section, target);
    if (!host.empty() && target.subdir != of_host) {
        throw section["platform"].error(
            fmt::format("the platform is {}, and {} describes a {} server", target.subdir, host, of_host),
            "leave `platform` out");
    }
    return target;
}

void choose_platform(const std::string& name, Target& target) {
    const Platform* platform = find_platform(lower(name));
    if (platform == nullptr) {
        throw Error(Exit::usage, fmt::format("--platform does not take '{}'", name),
                    supported_platforms_hint());
    }
    if (platform->subdir == target.subdir) {
        return;
    }
    if (target.inventory) {
        throw Error(Exit::usage,
                    fmt::format("--platform is {}, and the host file describes a {} server", platform->subdir,
                                target.subdir),
                    "leave --platform out, or give --target-host what `probe` prints on the other server");
    }
    target.set_platform(*platform);
    target.cpu_features.clear();
}

Target read_host_file(const std::string& file) {
    const std::string text = read_user_text(file);
    // `probe` prints JSON. A file that a person wrote or edited may be any YAML.
    const std::optional<Yaml> json = Yaml::parse_json(text, file);
    const Yaml host = json ? *json : Yaml::parse(text, file);
    if (!host.is_mapping() || (host["glibc"].text().empty() && !is_windows_host(host))) {
        throw host.error("it names no glibc, so it does not describe a server that envpack can build for",
                         "make it there with: envpack-offline probe > server.json");
    }
    Target target;
    read_target_keys(host, target);
    if (!host["libraries"].is_absent() && !host["programs"].is_absent()) {
        target.inventory = {.libraries = host["libraries"].texts(), .programs = host["programs"].texts()};
    }
    return target;
}

} // namespace envpack
