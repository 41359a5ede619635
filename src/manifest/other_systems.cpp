#include "manifest/other_systems.hpp"

#include "base/report.hpp"
#include "known/other_systems.hpp"

namespace envpack {
namespace {

void warn_of_left_out(const std::string& file, std::string_view system, const Strings& names) {
    if (!names.empty()) {
        report::warn(fmt::format("{} has {} only for {}, so the bundle goes without: {}", file,
                                 counted(names.size(), "package"), system, join(names, ", ")));
    }
}

/// Of "=1.2=h1234_0", leaves "=1.2". Returns whether there was a build.
bool drop_build(MatchSpec& spec) {
    const Strings fields = split(spec.rest, '=');
    const bool has_build = fields.size() == 3 && fields[0].empty() && !fields[1].empty();
    if (!has_build || contains(fields[2], "*")) {
        return false;
    }
    spec.rest = "=" + fields[1];
    return true;
}

/// Empty unless the export was made on another system.
std::string other_system_of(const Export& listed, const Target& target) {
    for (const MatchSpec& spec : listed.conda) {
        if (is_on_no_other_system(spec.name)) {
            const std::string_view system = only_system_of_conda_package(spec.name);
            return system == target.platform().title() ? "" : std::string(system);
        }
    }
    return is_conda_subdir(listed.platform) && listed.platform != target.subdir ? listed.platform : "";
}

} // namespace

void add_export(Export listed, const std::string& file, Manifest& manifest) {
    const std::string system = other_system_of(listed, manifest.target);
    Strings left_out;
    std::erase_if(listed.conda, [&](const MatchSpec& spec) {
        const std::string_view only_for = only_system_of_conda_package(spec.name);
        const bool goes =
            !system.empty() && !only_for.empty() && only_for != manifest.target.platform().title();
        if (goes) {
            left_out.push_back(spec.name);
        }
        return goes;
    });
    warn_of_left_out(file, system, left_out);

    size_t builds = 0;
    for (MatchSpec& spec : listed.conda) {
        if (!system.empty() && drop_build(spec)) {
            ++builds;
        }
        manifest.conda_packages.push_back(spec);
    }
    if (builds > 0) {
        report::warn(fmt::format("{} names builds for {}, so only its versions are used", file, system));
        std::erase(manifest.pip.flags, "--no-deps"); // a package has other dependencies on the target
    }
    drop_other_systems_wheels(listed.pip, file, manifest.target);
    manifest.pip.packages.insert(manifest.pip.packages.end(), listed.pip.begin(), listed.pip.end());
}

void drop_other_systems_wheels(std::vector<Requirement>& requirements, const std::string& file,
                               const Target& target) {
    std::string system;
    Strings left_out;
    std::erase_if(requirements, [&](const Requirement& requirement) {
        const std::string_view only_for = only_system_of_wheel(requirement.name);
        if (only_for.empty() || only_for == target.platform().title() || !requirement.marker.empty()) {
            return false;
        }
        system = only_for;
        left_out.push_back(requirement.name);
        return true;
    });
    warn_of_left_out(file, system, left_out);
}

} // namespace envpack
