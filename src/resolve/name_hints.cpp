#include "resolve/name_hints.hpp"

#include "known/other_systems.hpp"
#include "known/packages.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

/// The package that someone who asks PyPI for `name` means. Empty if that is `name` itself.
std::string meant_on_pypi(const std::string& name) {
    for (const Framework& framework : frameworks()) {
        if (name == framework.conda_package && !framework.is_pypi_package(name)) {
            return framework.gpu_package;
        }
    }
    const std::string module = replace_all(name, "-", "."); // a requirement's name has "-" for each "."
    return std::string(package_of_module(module));
}

/// The same for conda's channels.
std::string meant_on_conda(const std::string& name) {
    for (const Framework& framework : frameworks()) {
        if (framework.is_pypi_package(name) && name != framework.conda_package) {
            return framework.conda_package;
        }
    }
    return lower(package_of_module(name));
}

std::string other_name_advice(std::string_view asked, std::string_view meant) {
    return fmt::format("the package that gives {} is named {}", asked, meant);
}

std::string absence_advice(const MatchSpec& spec) {
    if (const std::string_view system = only_system_of_conda_package(spec.name); !system.empty()) {
        return fmt::format("{} is only for {}: leave it out", spec.name, system);
    }
    const std::string meant = meant_on_conda(spec.name);
    if (!meant.empty()) {
        return other_name_advice(spec.name, meant);
    }
    for (const Framework& framework : frameworks()) {
        if (framework.has_build_named(spec.name) && framework.conda_package.empty()) {
            return fmt::format("conda-forge has no {}: add {}'s own channel, or list it under pip", spec.name,
                               framework.title);
        }
    }
    if (spec.rest.empty()) {
        return fmt::format("no channel has {}; a package that only PyPI has goes under pip", spec.name);
    }
    return fmt::format(
        "no channel has {} in that version and build: add its maker's channel, or loosen the pin", spec.name);
}

} // namespace

std::string pip_name_hint(const Requirement& requirement) {
    const Framework* framework = find_framework(requirement.name);
    if (framework != nullptr && !framework->namesake_advice.empty()) {
        return fmt::format("{}: {}", requirement.origin, framework->namesake_advice);
    }
    if (const std::string_view system = only_system_of_wheel(requirement.name); !system.empty()) {
        return fmt::format("{}: {} is only for {}: leave it out", requirement.origin, requirement.name,
                           system);
    }
    const std::string meant = meant_on_pypi(requirement.name);
    if (meant.empty()) {
        return {};
    }
    return fmt::format("{}: {}", requirement.origin, other_name_advice(requirement.name, meant));
}

std::string absent_conda_package_hint(const MatchSpec& spec) {
    return fmt::format("{}: {}", spec.origin, absence_advice(spec));
}

} // namespace envpack
