#include "manifest/platform_fit.hpp"

#include "activate/windows_shells.hpp"
#include "base/error.hpp"
#include "base/report.hpp"
#include "known/other_systems.hpp"

namespace envpack {
namespace {

void refuse_linuxs_packages(const Manifest& manifest) {
    for (const MatchSpec& spec : manifest.conda_packages) {
        if (is_only_for_linux(spec.name) && spec.channel.empty()) {
            throw Error(Exit::usage, fmt::format("{} is only for Linux", spec.name), "leave it out");
        }
    }
    for (const Requirement& requirement : manifest.pip.packages) {
        if (is_only_for_linux(requirement.name) && requirement.marker.empty() &&
            requirement.location.empty()) {
            throw Error(Exit::usage, fmt::format("{} is only for Linux", requirement.name),
                        "leave it out, or end its line with: ; sys_platform == 'linux'");
        }
    }
}

void check_variables_for_windows(const Manifest& manifest) {
    for (const auto& [name, value] : manifest.variables) {
        if (const std::string objection = batch_objection_to(value); !objection.empty()) {
            throw Error(Exit::usage, fmt::format("the value of {} {}", name, objection),
                        "let your own program set it; for a path in the environment, write {prefix}");
        }
        if (name == "LD_LIBRARY_PATH") {
            report::warn("Windows takes no notice of LD_LIBRARY_PATH", "put those folders in PATH");
        } else if (contains(value, ":{prefix}")) {
            report::warn(fmt::format("the value of {} has ':' between its folders", name),
                         "on Windows, write ';'");
        }
    }
}

void warn_of_backslashes(const Strings& patterns) {
    for (const auto& pattern : patterns) {
        if (contains(pattern, '\\')) {
            report::warn(
                fmt::format("in '{}' under `exclude`, a backslash escapes the next character", pattern),
                "write / between folders, for Windows too");
        }
    }
}

} // namespace

void check_for_platform(const Manifest& manifest) {
    try {
        if (!manifest.prefetch.empty() && !manifest.target.is_native()) {
            throw Error(Exit::usage, "the commands under `prefetch` cannot run on this machine",
                        "carry what they download under `models` or `files`");
        }
        if (manifest.target.platform().is_windows()) {
            refuse_linuxs_packages(manifest);
            check_variables_for_windows(manifest);
            warn_of_backslashes(manifest.exclude);
        }
    } catch (const Error& error) {
        throw error.during(fmt::format("use {} for {}", manifest.file, manifest.target.subdir));
    }
}

} // namespace envpack
