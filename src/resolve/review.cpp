#include "resolve/review.hpp"

#include "base/report.hpp"
#include "known/cuda_builds.hpp"
#include "known/packages.hpp"
#include "manifest/version.hpp"
#include "resolve/name_hints.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool has_package(const Lock& lock, std::string_view name) {
    return find_pin(lock.conda, name) != nullptr || find_pin(lock.pip, name) != nullptr;
}

void review_pip_names(const Manifest& manifest) {
    for (const Requirement& requirement : manifest.pip.packages) {
        if (is_misleading_pypi_name(requirement.name)) {
            report::warn(pip_name_hint(requirement));
        }
    }
}

void review_python_version(const Manifest& manifest, const Lock& lock) {
    const CondaPin* python = find_pin(lock.conda, "python");
    for (const MatchSpec& spec : manifest.conda_packages) {
        if (spec.is_implied() && python != nullptr) {
            report::warn(fmt::format("no version of Python is given, so the solve chose {}", python->version),
                         "choose one with `python:` in a manifest, or with --python");
        }
    }
}

/// The other tool's lock is used as it is, even if its project has moved on.
void review_declared(const Manifest& manifest, const Lock& lock) {
    const CondaPin* python = find_pin(lock.conda, "python");
    if (!manifest.has_foreign_lock() || python == nullptr) {
        return;
    }
    const MarkerEnvironment environment{
        .platform = &manifest.target.platform(), .python = python->version, .extras = manifest.from->extras};
    for (const Requirement& wanted : manifest.from->declared) {
        const PipPin* pin = find_pin(lock.pip, wanted.name);
        const bool is_met =
            pin != nullptr && (pin->version.empty() || version_meets(pin->version, wanted.specifier));
        if (!is_met && marker_holds(wanted.marker, environment, wanted.origin)) {
            report::warn(fmt::format("{} asks for {}{}, which {} lacks, and so does the bundle",
                                     wanted.origin, wanted.name, wanted.specifier, manifest.from->file),
                         "lock the project again with its own tool");
        }
    }
}

/// For a framework that the lock does not have.
void review_toolkits(const Framework& framework, const Lock& lock) {
    std::string hint = "add " + framework.gpu_package;
    if (!framework.cpu_package.empty()) {
        hint += fmt::format(", or {} for the CPU", framework.cpu_package);
    }
    for (const auto& toolkit : framework.toolkits) {
        if (has_package(lock, toolkit)) {
            report::warn(fmt::format("{} needs {}, which it does not declare and the manifest lacks", toolkit,
                                     framework.title),
                         hint);
        }
    }
}

void review_framework(const Framework& framework, const Lock& lock) {
    const bool for_cpu = has_package(lock, framework.cpu_package);
    const bool for_gpu = has_package(lock, framework.gpu_package);
    if (for_cpu && for_gpu) {
        report::warn(fmt::format("{} and {} both own the folder {}/, so one overwrites the other",
                                 framework.cpu_package, framework.gpu_package, framework.module),
                     fmt::format("keep only {}: it runs on the CPU too", framework.gpu_package));
    }
    const bool has_framework = for_cpu || for_gpu || has_package(lock, framework.conda_package);
    if (!has_framework) {
        review_toolkits(framework, lock);
    }
}

void warn_of_cpu_build(const Artifact& pin, const std::string& hint) {
    report::warn(
        fmt::format("the target has a GPU, but the solve chose a CPU build of {} {}", pin.name, pin.version),
        hint);
}

bool asks_for_cpu_build(const Manifest& manifest, std::string_view name) {
    return std::ranges::any_of(manifest.conda_packages, [&](const MatchSpec& spec) {
        return spec.name == name && contains(spec.rest, "cpu");
    });
}

void review_conda_cpu_builds(const Manifest& manifest, const Lock& lock) {
    for (const CondaPin& pin : lock.conda) {
        const bool is_cpu_build = has_cpu_and_cuda_builds(pin.name) && contains(pin.build, "cpu");
        if (is_cpu_build && !asks_for_cpu_build(manifest, pin.name)) {
            warn_of_cpu_build(pin,
                              fmt::format("pin a CUDA build in conda.packages: \"{}=*=*cuda*\"", pin.name));
        }
    }
}

/// Where one name stands for both builds, PyPI has the CPU's for other platforms, unless it brings CUDA
/// along.
bool is_pypis_cpu_build(const Framework& framework, const PipPin& pin, const Lock& lock,
                        const Target& target) {
    const bool has_cuda = std::ranges::any_of(
        lock.pip, [](const PipPin& one) { return cuda_mark_of(one.name, one.version).has_value(); });
    return !target.is_native() && framework.cpu_package.empty() && !pin.direct && !has_cuda;
}

void review_pip_cpu_builds(const Lock& lock, const Target& target) {
    for (const Framework& framework : frameworks()) {
        const PipPin* gpu_pin = find_pin(lock.pip, framework.gpu_package);
        if (gpu_pin != nullptr &&
            (gpu_pin->version.ends_with("+cpu") || is_pypis_cpu_build(framework, *gpu_pin, lock, target))) {
            warn_of_cpu_build(
                *gpu_pin, fmt::format("take {} from an index of CUDA builds, and pin a version without +cpu",
                                      gpu_pin->name));
        }
        const PipPin* cpu_pin = find_pin(lock.pip, framework.cpu_package);
        if (cpu_pin != nullptr && !has_package(lock, framework.gpu_package)) {
            warn_of_cpu_build(*cpu_pin, fmt::format("ask for {} instead", framework.gpu_package));
        }
    }
}

} // namespace

void review_solution(const Manifest& manifest, const Lock& lock) {
    review_pip_names(manifest);
    review_python_version(manifest, lock);
    review_declared(manifest, lock);
    for (const Framework& framework : frameworks()) {
        review_framework(framework, lock);
    }
    if (manifest.target.has_gpu()) {
        review_conda_cpu_builds(manifest, lock);
        review_pip_cpu_builds(lock, manifest.target);
    }
}

} // namespace envpack
