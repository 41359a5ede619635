#include "compose/foreign_binaries.hpp"

#include "audit/parts.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "known/libraries.hpp"
#include "known/nvidia_wheels.hpp"
#include "platform/machines.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// What a package has that the target can run.
struct NativeFiles {
    std::set<std::string> builds; ///< by `build_name`
    bool has_elf = false;
};

struct ForeignFiles {
    Severity severity = Severity::warning;
    std::string machine;
    Strings paths;
};

/// Empty unless the file is for another kind of machine.
std::string foreign_machine_in(const Draft& draft, const PlannedFile& file) {
    const bool is_nvidias_dll =
        file.entry->type == FileType::file && nvidia_wheels::is_for_windows(path::name(file.path));
    if (is_nvidias_dll && !draft.index.target.platform().is_windows()) {
        return "Windows";
    }
    const auto& machines = draft.layer(*file.layer).facts.foreign_binaries;
    const auto found = machines.find(file.entry->path);
    return found == machines.end() ? std::string() : found->second;
}

/// The same for a file's builds for every processor, and for every version of a library.
std::string build_name(const PlannedFile& file) {
    const std::string_view name = path::name(file.path);
    const std::string_view unversioned = libraries::unversioned(name);
    return without_processor(unversioned.empty() ? name : unversioned);
}

/// Whether it is one of NVIDIA's libraries that the user brought, and that nothing else stands in for.
bool is_brought_for_the_gpu(const Plan& plan, const PlannedFile& file) {
    const std::string_view name = path::name(file.path);
    if (file.package->kind == PackageKind::archive) {
        return libraries::is_gpu(name) || nvidia_wheels::is_for_windows(name);
    }
    const auto stands_in = [&](const PlannedFile& other) {
        return other.entry->binary &&
               libraries::unversioned(path::name(other.path)) == libraries::unversioned(name);
    };
    return file.package->kind == PackageKind::files && libraries::is_gpu(name) &&
           std::ranges::none_of(plan.files, stands_in);
}

/// Nothing for a file that is only data here, such as a cross-compiler's library or a test's input.
std::optional<Severity> severity_of_foreign(const Plan& plan, const Layout& layout, const PlannedFile& file,
                                            const NativeFiles& native) {
    const bool is_data = libraries::is_in_sysroot(file.path) || libraries::is_decoy(file.path) ||
                         contains(file.path, "/tests/") || contains(file.path, "/test/");
    if (is_data || native.builds.contains(build_name(file))) {
        return std::nullopt;
    }
    const PackageKind kind = file.package->kind;
    const std::string_view folder = path::parent(file.path);
    const bool is_searched = folder == layout.libraries || folder == layout.programs;
    const bool is_the_wrong_download = is_searched && !native.has_elf && kind != PackageKind::wheel;
    const bool is_windows_build_too = native.has_elf && file.path.ends_with(".dll");
    if (is_the_wrong_download || (is_brought_for_the_gpu(plan, file) && !is_windows_build_too)) {
        return Severity::refusal;
    }
    const bool may_be_opened = !layout.is_windows && contains(path::name(file.path), ".so") &&
                               (kind != PackageKind::conda || contains(file.path, site_packages_name));
    if (is_searched || may_be_opened || (kind == PackageKind::archive && !native.has_elf)) {
        return Severity::warning;
    }
    return std::nullopt;
}

/// A static program has no ELF facts, so any other executable file counts as a build too.
std::map<const Package*, NativeFiles> find_native_files(const Draft& draft, const Plan& plan) {
    std::map<const Package*, NativeFiles> found;
    for (const PlannedFile& file : plan.files) {
        if (file.entry->binary || (file.entry->executable && foreign_machine_in(draft, file).empty())) {
            NativeFiles& native = found[file.package];
            native.builds.insert(build_name(file));
            native.has_elf = native.has_elf || file.entry->binary != nullptr;
        }
    }
    return found;
}

Finding foreign_finding(const Package& package, const ForeignFiles& files, const Target& target) {
    Finding finding{.rule = Rule::library_missing,
                    .severity = files.severity,
                    .message = fmt::format("{} of {} {} for {}, and the target is {}", join_some(files.paths),
                                           package.label(), files.paths.size() == 1 ? "is" : "are",
                                           files.machine, target.subdir),
                    .hint = std::string(unused_part_hint)};
    if (files.severity == Severity::refusal) {
        finding.hint = fmt::format("take the build of {} for {}, or leave those files out with `exclude`",
                                   package.name, target.platform().title());
    }
    return finding;
}

} // namespace

Findings audit_foreign_binaries(const Draft& draft, const Plan& plan) {
    std::map<const Package*, NativeFiles> native = find_native_files(draft, plan);
    std::map<const Package*, ForeignFiles> by_package;
    for (const PlannedFile& file : plan.files) {
        const std::string machine = foreign_machine_in(draft, file);
        if (machine.empty()) {
            continue;
        }
        const std::optional<Severity> severity =
            severity_of_foreign(plan, draft.index.target.layout(), file, native[file.package]);
        if (!severity) {
            continue;
        }
        ForeignFiles& files = by_package[file.package];
        if (files.paths.empty() || *severity > files.severity) { // only the gravest are named
            files = {.severity = *severity, .machine = machine};
        }
        if (*severity == files.severity && machine == files.machine) {
            files.paths.emplace_back(below_site_packages(file.path));
        }
    }
    Findings findings;
    for (const auto& [package, files] : by_package) {
        findings.push_back(foreign_finding(*package, files, draft.index.target));
    }
    return findings;
}

} // namespace envpack
