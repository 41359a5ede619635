#include "audit/parts.hpp"
#include "base/error.hpp"
#include "host/host_libraries.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"
#include "known/system_libraries.hpp"
#include "known/windows.hpp"

#include <compare>

namespace envpack {
namespace {

constexpr size_t missing_libraries_shown = 4;

/// The file that needs each library, by the library's name.
using MissingLibraries = std::map<std::string, Culprit>;

/// Sorts packages by name, and then by version.
struct PackageKey {
    std::string_view name;
    std::string_view version;

    auto operator<=>(const PackageKey&) const = default;
};

/// A line for each package that has some of these libraries, and one for those whose package is not known.
std::string remedy_for_libraries(const Strings& names) {
    Strings lines;
    Strings packages;
    Strings unknown;
    for (const auto& name : names) {
        const std::string_view package = package_of_library(name);
        if (package.empty()) {
            unknown.push_back(name);
        } else if (!has(packages, package)) {
            packages.emplace_back(package);
            lines.push_back(remedy_for_library(name));
        }
    }
    if (lines.empty()) {
        return std::string(unused_part_hint);
    }
    if (!unknown.empty()) {
        lines.push_back(fmt::format("envpack knows no conda package for {}", join(unknown, ", ")));
    }
    return join(lines, "\n");
}

/// Gives one warning for each package, in the order of their names.
void warn_of_libraries(const MissingLibraries& missing, std::string_view cause, Findings& findings) {
    std::map<PackageKey, Strings> by_package;
    for (const auto& [name, culprit] : missing) {
        const Package& package = *culprit.file->package;
        const PackageKey key{.name = package.name, .version = package.version};
        by_package[key].push_back(name);
    }
    for (const auto& [key, names] : by_package) {
        const Culprit& culprit = missing.at(names.front());
        findings.push_back({.rule = Rule::library_missing,
                            .severity = Severity::warning,
                            .message = fmt::format("{} needs {}, {}", culprit.describe(),
                                                   join_some(names, missing_libraries_shown), cause),
                            .hint = remedy_for_libraries(names)});
    }
}

/// A login node has no driver, so the driver's libraries are left to the self-check.
bool is_audited(const std::string& name, const HostLibrary& library) {
    return library.culprit.is_used() && !libraries::is_driver(windows::linux_name(name));
}

/// Of the GLIBCXX versions that the target is unlikely to have, warns of the highest.
void audit_usual_glibcxx(const HostLibrary& library, const Target& target, Findings& findings) {
    for (auto entry = library.versions.rbegin(); entry != library.versions.rend(); ++entry) {
        const auto& [version, culprit] = *entry;
        if (!version.starts_with("GLIBCXX_3") ||
            compare_versions(after(version, "_"), usual_glibcxx(target.glibc)) <= 0) {
            continue;
        }
        findings.push_back(
            {.rule = Rule::libstdcxx,
             .severity = Severity::warning,
             .message = fmt::format(
                 "{} needs {} from the server's libstdc++, which a system with glibc {} seldom has",
                 culprit.describe(), version, target.glibc),
             .hint = std::string(libstdcxx_remedy)});
        return;
    }
}

Finding host_lacks_version(const std::string& name, const std::string& version, const Culprit& culprit) {
    Finding finding{
        .rule = Rule::library_version,
        .severity = culprit.importance == Importance::imported ? Severity::refusal : Severity::warning,
        .message = fmt::format("{} needs {}, which this host's {} lacks", culprit.describe(), version, name),
        .hint = remedy_for_library(name)};
    if (is_libstdcxx(name)) {
        finding.rule = Rule::libstdcxx;
        finding.hint = libstdcxx_remedy;
    }
    return finding;
}

/// Of the symbol versions that the host's copy of a library lacks, reports the highest that its most
/// important users need.
void audit_host_copy(const std::string& name, const HostLibrary& library, const BinaryFacts& copy,
                     Findings& findings) {
    if (copy.versions_defined.empty()) { // the loader lets an unversioned library pass
        return;
    }
    VersionDemand gravest;
    for (const auto& [version, culprit] : library.versions) {
        if (!has(copy.versions_defined, version) && culprit.importance >= gravest.culprit.importance) {
            gravest = {.version = version, .culprit = culprit};
        }
    }
    if (gravest.culprit.is_used()) {
        findings.push_back(host_lacks_version(name, gravest.version, gravest.culprit));
    }
}

} // namespace

void audit_target_libraries(const RuntimeNeeds& needs, const Target& target, Findings& findings) {
    MissingLibraries certain;
    MissingLibraries possible;
    for (const auto& [name, library] : needs.libraries) {
        const bool server_has_it =
            is_on_every_server(name) || (target.inventory && target.inventory->has_library(name));
        if (is_audited(name, library) && !server_has_it && !library.is_optional) {
            MissingLibraries& missing =
                library.culprit.importance == Importance::imported ? certain : possible;
            missing[name] = library.culprit;
        }
        audit_usual_glibcxx(library, target, findings);
    }
    if (target.inventory) {
        certain.merge(possible);
        warn_of_libraries(certain, "which neither the bundle nor the server has", findings);
        return;
    }
    warn_of_libraries(certain, "which the bundle lacks, so the server must have it", findings);
    warn_of_libraries(possible, "which the bundle lacks, so that part works only if the server has it",
                      findings);
}

void audit_host_libraries(const RuntimeNeeds& needs, const HostLibraries& present, Findings& findings) {
    MissingLibraries missing;
    for (const auto& [name, library] : needs.libraries) {
        if (!is_audited(name, library)) {
            continue;
        }
        const std::optional<BinaryFacts> copy = present.find(name, library.folders);
        if (copy) {
            audit_host_copy(name, library, *copy, findings);
        } else if (library.culprit.importance == Importance::imported) {
            findings.push_back(
                {.rule = Rule::library_missing,
                 .severity = Severity::refusal,
                 .message = fmt::format("{} needs {}, which neither the bundle nor this host has",
                                        library.culprit.describe(), name),
                 .hint = remedy_for_library(name)});
        } else if (!library.is_optional) {
            missing[name] = library.culprit;
        }
    }
    warn_of_libraries(missing, "which this host lacks", findings);
}

} // namespace envpack
