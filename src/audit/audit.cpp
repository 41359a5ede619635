#include "audit/audit.hpp"

#include "base/error.hpp"
#include "host/host_libraries.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"

#include <algorithm>

namespace envpack {
namespace {

Severity severity_of(const Culprit& culprit) {
    return culprit.importance == Importance::other ? Severity::warning : Severity::refusal;
}

/// `backported` are newer symbol versions that the machine's libc defines all the same.
void audit_glibc(const RuntimeNeeds& needs, const std::string& glibc, std::string_view machine,
                 const Strings& backported, Findings& findings) {
    std::set<const Package*> named;
    for (const auto& [version, culprit] : needs.glibc) {
        const Package& package = *culprit.file->package;
        if (compare_versions(version, glibc) > 0 && !has(backported, "GLIBC_" + version) &&
            named.insert(&package).second) {
            findings.push_back({Rule::glibc, severity_of(culprit),
                                fmt::format("{} needs GLIBC_{}, and {} has {}", culprit.describe(), version,
                                            machine, glibc.empty() ? "no glibc" : "glibc " + glibc),
                                glibc.empty() ? "envpack's environments need a Linux with glibc"
                                              : fmt::format("build with target.glibc: \"{}\" and a version "
                                                            "or conda package of {} that is made "
                                                            "for it, or use a server with glibc {}",
                                                            glibc, package.name, version)});
        }
    }
    named.clear();
    for (const Culprit& culprit :
         compare_versions(glibc, "2.41") >= 0 ? needs.executable_stacks : std::vector<Culprit>()) {
        if (named.insert(culprit.importance == Importance::other ? nullptr : culprit.file->package).second) {
            findings.push_back({Rule::executable_stack, severity_of(culprit),
                                fmt::format("{} asks for an executable stack, which glibc {} refuses",
                                            culprit.describe(), glibc),
                                std::string(executable_stack_remedy)});
        }
    }
    for (const Culprit& culprit :
         compare_versions(glibc, "2.34") >= 0 ? needs.glibc_internals : std::vector<Culprit>()) {
        findings.push_back(
            {Rule::glibc, severity_of(culprit),
             fmt::format("{} calls _dl_sym, which glibc {} no longer has", culprit.describe(), glibc),
             fmt::format("use a newer {}, or a server with glibc 2.33 or older",
                         culprit.file->package->name)});
    }
}

void audit_cpu(const RuntimeNeeds& needs, const Target& target, Findings& findings) {
    if (needs.avx.has_value() && !target.cpu_features.empty() && !has(target.cpu_features, "avx")) {
        findings.push_back({Rule::cpu_avx, Severity::refusal,
                            fmt::format("{} needs AVX, which the CPU lacks", needs.avx->package->label()),
                            "in a virtual machine, pass the host's CPU through; else " + needs.avx->remedy});
    }
}

/// One warning for each package, and none for the parts of Python that only draw windows.
void warn_of_libraries(const std::map<std::string, Culprit>& lacking, std::string_view cause,
                       Findings& findings) {
    std::map<std::string, Strings> by_package;
    for (const auto& [name, culprit] : lacking) {
        by_package[culprit.file->package->label()].push_back(name);
    }
    for (const auto& [label, names] : by_package) {
        Strings hints;
        for (const auto& name : names) {
            append(hints, package_of_library(name).empty() ? Strings() : Strings{remedy_for_library(name)});
        }
        findings.push_back(
            {Rule::library_missing, Severity::warning,
             fmt::format("{} needs {}, {}", lacking.at(names[0]).describe(), join_some(names, 4), cause),
             hints.empty() ? "this matters only if you use that part of the package" : hints[0]});
    }
}

/// The newest GLIBCXX of the distributions that have this glibc: CentOS 7, RHEL 8, Ubuntu 20.04 and RHEL 9.
std::string usual_glibcxx(std::string_view glibc) {
    return compare_versions(glibc, "2.27") < 0   ? "3.4.19"
           : compare_versions(glibc, "2.31") < 0 ? "3.4.25"
           : compare_versions(glibc, "2.34") < 0 ? "3.4.28"
           : compare_versions(glibc, "2.35") < 0 ? "3.4.29"
                                                 : "3.4.30";
}

constexpr std::string_view libstdcxx_remedy = "add libstdcxx-ng to conda.packages, and build again";

} // namespace

bool is_always_there(std::string_view name) {
    return has({"libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "libcrypt.so.1", "libnsl.so.1"}, name);
}

Findings audit_for_target(const RuntimeNeeds& needs, const Target& target) {
    Findings findings = needs.faults;
    audit_glibc(needs, target.glibc, "the target", {}, findings);
    std::map<std::string, Culprit> lacking;
    for (const auto& [name, library] : needs.libraries) {
        const bool for_windows = has({"tk", "python"}, library.culprit.file->package->name);
        if (library.culprit.importance != Importance::other && !is_always_there(name) &&
            !libraries::is_driver(name) && !for_windows) {
            lacking[name] = library.culprit;
        }
        const auto too_new =
            std::find_if(library.versions.rbegin(), library.versions.rend(), [&](const auto& entry) {
                return entry.first.starts_with("GLIBCXX_") &&
                       compare_versions(after(entry.first, "_"), usual_glibcxx(target.glibc)) > 0;
            });
        if (too_new != library.versions.rend()) {
            findings.push_back(
                {Rule::libstdcxx, Severity::warning,
                 fmt::format(
                     "{} needs {} from the server's libstdc++, which a system with glibc {} seldom has",
                     too_new->second.describe(), too_new->first, target.glibc),
                 std::string(libstdcxx_remedy)});
        }
    }
    warn_of_libraries(lacking, "which the bundle lacks, so the server must have it", findings);
    audit_cpu(needs, target, findings);
    audit_gpus(needs, target, Tolerate::nothing, findings);
    return findings;
}

Findings audit_for_host(const RuntimeNeeds& needs, const Host& host) {
    const HostLibraries present;
    Findings findings;
    audit_glibc(needs, host.glibc, "this host",
                present.find("libc.so.6").value_or(ElfFacts()).versions_defined, findings);
    if (contains(variable("GLIBC_TUNABLES"), "execstack=2")) {
        std::erase_if(findings,
                      [](const Finding& finding) { return finding.rule == Rule::executable_stack; });
    }
    std::map<std::string, Culprit> lacking;
    for (const auto& [name, library] : needs.libraries) {
        if (library.culprit.importance == Importance::other ||
            libraries::is_driver(name)) { // a login node has no driver
            continue;
        }
        const auto found = present.find(name, library.folders);
        if (!found && library.culprit.importance == Importance::imported) {
            findings.push_back({Rule::library_missing, Severity::refusal,
                                fmt::format("{} needs {}, which neither the bundle nor this host has",
                                            library.culprit.describe(), name),
                                remedy_for_library(name)});
        } else if (!found) {
            lacking[name] = library.culprit;
        } else if (const auto unmet = std::find_if(library.versions.rbegin(), library.versions.rend(),
                                                   [&](const auto& entry) {
                                                       return entry.second.importance != Importance::other &&
                                                              !found->versions_defined.empty() &&
                                                              !has(found->versions_defined, entry.first);
                                                   });
                   unmet != library.versions.rend()) {
            const bool standard = name.starts_with("libstdc++");
            findings.push_back(
                {standard ? Rule::libstdcxx : Rule::library_version,
                 unmet->second.importance == Importance::imported ? Severity::refusal : Severity::warning,
                 fmt::format("{} needs {}, which this host's {} lacks", unmet->second.describe(),
                             unmet->first, name),
                 standard ? std::string(libstdcxx_remedy) : remedy_for_library(name)});
        }
    }
    warn_of_libraries(lacking, "which this host lacks", findings);
    audit_cpu(needs, host, findings);
    audit_gpus(needs, host, Tolerate::some_gpus, findings);
    return findings;
}

} // namespace envpack
