#include "manifest/target_yaml.hpp"

#include "fetch/url.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Leaves `version` alone if the value is absent.
void read_version(const Yaml& value, std::string_view lowest, std::string_view highest,
                  std::string_view example, std::string& version) {
    const std::string text = value.text();
    if (text.empty()) {
        return;
    }
    const Strings fields = split(text, '.');
    if (!std::all_of(fields.begin(), fields.end(),
                     [](const auto& field) { return parse_number(field).has_value(); }) ||
        compare_versions(text, lowest) < 0 || compare_versions(text, highest) > 0) {
        throw value.error(fmt::format("'{}' cannot be the {} version", text, value.key()),
                          fmt::format("write {}", example));
    }
    version = text;
}

/// "7.5", "sm_75" and "75" are the same.
std::string capability_of(const Yaml& item) {
    std::string text =
        replace_all(lower(item.is_mapping() ? item["capability"].text() : item.text()), "sm_", "");
    if (!contains(text, ".") && !text.empty()) {
        text = text.size() == 1 ? text + ".0" : text.insert(text.size() - 1, ".");
    }
    if (!parse_number(before(text, ".")) || !parse_number(after(text, ".")) || after(text, ".").size() != 1) {
        throw item.error("'gpus' takes compute capabilities, such as 7.5 for a T4",
                         "`envpack probe` on the server prints them");
    }
    return text;
}

void read_platform(const Yaml& value, Target& target) {
    const std::string subdir = lower(value.text());
    if (subdir.empty()) {
        return;
    }
    if (find_platform(subdir) == nullptr) {
        Strings supported;
        for (const Platform& platform : platforms()) {
            supported.push_back(platform.subdir);
        }
        throw value.error(fmt::format("the platform {} is not supported", subdir),
                          fmt::format("envpack builds for {} only", join(supported, ", ")));
    }
    target.subdir = subdir;
}

void apply(const Yaml& section, Target& target) {
    read_platform(section["platform"], target);
    read_version(section["glibc"], "2.17", "2.999", "2.17 or later, as `ldd --version` prints it",
                 target.glibc);
    if (!section["driver"].text().empty() || !section["driver_cuda"].text().empty()) {
        target.driver = target.driver_cuda = "";
    }
    read_version(section["driver"], "300", "9999",
                 "one such as 470.82.01; a CUDA version goes in driver_cuda", target.driver);
    read_version(section["driver_cuda"], "7", "99", "one such as 11.4, as nvidia-smi prints it",
                 target.driver_cuda);
    if (target.driver_cuda.empty() && !target.driver.empty()) {
        target.driver_cuda = cuda_of_driver(target.driver);
    }
    if (!section["gpus"].is_absent()) {
        target.gpus.clear();
    }
    for (const Yaml& item : section["gpus"].items()) {
        add_unique(target.gpus, capability_of(item));
    }
    std::sort(target.gpus.begin(), target.gpus.end());
    if (!section["cpu_features"].is_absent()) {
        target.cpu_features = words(lower(join(section["cpu_features"].texts(), " ")));
    }
}

} // namespace

Target read_target(const Yaml& section, const std::string& folder) {
    section.only({"platform", "glibc", "driver", "driver_cuda", "gpus", "cpu_features", "host"});
    const std::string host = section["host"].text();
    Target target = host.empty() ? Target() : read_host_file(url::locate(host, folder));
    apply(section, target);
    return target;
}

Target read_host_file(const std::string& file) {
    const Yaml host = Yaml::parse(read_user_text(file), file); // JSON is YAML
    if (!host.is_mapping() || host["glibc"].text().empty()) {
        throw host.error("it names no glibc, so it does not describe a server that envpack can build for",
                         "make it there with: envpack-offline probe > server.json");
    }
    Target target;
    apply(host, target);
    return target;
}

} // namespace envpack
