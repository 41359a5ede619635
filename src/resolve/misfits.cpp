#include "resolve/misfits.hpp"

#include "known/cuda_builds.hpp"
#include "known/drivers.hpp"
#include "known/frameworks.hpp"
#include "resolve/driver_limits.hpp"
#include "resolve/requested.hpp"

#include <algorithm>
#include <set>

namespace envpack {
namespace {

/// What one wheel is built for.
struct WheelBuild {
    const PipPin* pin = nullptr;
    std::string cuda;
    const CudaBuild* row = nullptr;
    std::string older; ///< the specifier for the releases before its kind
    bool is_certain = false;
};

bool runs_cuda(const DriverInUse& driver, std::string_view cuda) {
    const std::string_view least = has_minor_version_compatibility(cuda) ? before(cuda, ".") : cuda;
    return driver.cuda.empty() || driver.may_be_newer || compare_versions(driver.cuda, least) >= 0;
}

const Framework* framework_of_wheel(std::string_view name) {
    const auto found = std::ranges::find(frameworks(), name, &Framework::gpu_package);
    return found == frameworks().end() ? nullptr : &*found;
}

/// The major versions of CUDA whose libraries are among the pins.
std::set<std::string> cuda_of_library_wheels(const std::vector<PipPin>& pins) {
    std::set<std::string> majors;
    for (const PipPin& pin : pins) {
        const std::optional<CudaMark> mark = cuda_mark_of(pin.name, pin.version);
        if (mark && mark->is_library) {
            majors.emplace(before(mark->cuda, "."));
        }
    }
    return majors;
}

/// A framework's version alone proves nothing, since anybody can build one. So a row counts only where the
/// wheel's dependencies or its tags agree with it.
WheelBuild framework_build(const PipPin& pin, const std::set<std::string>& library_cuda) {
    WheelBuild build{.pin = &pin, .is_certain = true};
    if (contains(pin.version, "+") || contains(pin.version, "post") || pin.source != PipSource::wheel) {
        return build;
    }
    const CudaBuild* row = find_cuda_build(pin.name, pin.version);
    if (row != nullptr) {
        const bool has_its_libraries = library_cuda.contains(std::string(before(row->cuda, ".")));
        const bool is_from_pypi =
            !pin.direct && contains(pin.file, "manylinux") && contains(pin.file, platforms().front().machine);
        if (row->needs_nvidia_wheels ? has_its_libraries : is_from_pypi) {
            return {.pin = &pin,
                    .cuda = row->cuda,
                    .row = row,
                    .older = "<" + row->from_version,
                    .is_certain = true};
        }
    }
    if (library_cuda.size() == 1 && !pin.direct) {
        build.cuda = *library_cuda.begin();
    }
    return build;
}

/// Whether it is a framework's part for CUDA, which comes with an extra such as jax[cuda12].
bool is_cuda_backend(std::string_view name) {
    return std::ranges::any_of(frameworks(), [&](const Framework& framework) {
        return framework.cuda_backend &&
               std::ranges::count(framework.cuda_backend->releases, name, &CudaRelease::package) > 0;
    });
}

std::vector<WheelBuild> wheel_builds(const Manifest& manifest, const std::vector<PipPin>& pins) {
    const std::set<std::string> library_cuda = cuda_of_library_wheels(pins);
    std::vector<WheelBuild> builds;
    for (const PipPin& pin : pins) {
        const bool is_framework = framework_of_wheel(pin.name) != nullptr || is_cuda_backend(pin.name);
        WheelBuild build{.pin = &pin};
        if (const std::optional<CudaMark> mark = cuda_mark_of(pin.name, pin.version)) {
            build.cuda = mark->cuda;
            build.row = is_framework ? nullptr : find_cuda_build(pin.name, pin.version);
            build.older = mark->without_it;
            build.is_certain = is_framework || (mark->is_library && is_requested(pin, manifest));
        } else if (framework_of_wheel(pin.name) != nullptr) {
            build = framework_build(pin, library_cuda);
        }
        if (!build.cuda.empty()) {
            builds.insert(is_framework ? builds.begin() : builds.end(), build);
        }
    }
    return builds;
}

Misfit misfit_of(const WheelBuild& build, Rule rule, std::string_view cause, const std::string& specifier) {
    const PipPin& pin = *build.pin;
    return {.package = pin.name,
            .finding = {.rule = rule,
                        .severity = build.is_certain ? Severity::refusal : Severity::warning,
                        .message = fmt::format("{} {} {}", pin.name, pin.version, cause)},
            .limit = specifier.empty() ? "" : pin.name + specifier};
}

std::string too_new_for(const DriverInUse& driver, std::string_view cuda) {
    return fmt::format("is for CUDA {}, and {} runs CUDA up to {}", cuda, driver.title, driver.cuda);
}

std::string newer_driver_advice(const DriverInUse& driver, std::string_view cuda) {
    const std::string suitable = has_minor_version_compatibility(driver.cuda)
                                     ? fmt::format("{}.x", before(driver.cuda, "."))
                                     : driver.cuda + " or older";
    const std::string hint = fmt::format("choose builds for CUDA {}, or {}", suitable,
                                         update_driver_hint(driver.oldest_for(cuda), cuda));
    return with_compat_hint(hint, driver, before(cuda, "."));
}

std::string other_gpu_advice(std::string_view gpu) {
    return fmt::format("choose builds that have code for {}; that takes {}", gpu, cuda_range_for(gpu));
}

std::string dropped_by(std::string_view cuda, std::string_view gpu) {
    return fmt::format("is for CUDA {}, which has dropped compute capability {}", cuda, gpu);
}

std::optional<Misfit> misfit_for_gpu(const WheelBuild& build, const std::string& gpu) {
    if (has_dropped(build.cuda, gpu)) {
        return misfit_of(build, Rule::gpu_architecture, dropped_by(build.cuda, gpu), build.older);
    }
    const CudaBuild* row = build.row;
    const std::string lacks_code = "has no code for compute capability " + gpu;
    if (row != nullptr && compare_versions(gpu, row->oldest_gpu) < 0) {
        return misfit_of(build, Rule::gpu_architecture, lacks_code, "<" + row->from_version);
    }
    if (row != nullptr && !row->newest_gpu.empty() && compare_versions(gpu, row->newest_gpu) > 0) {
        return misfit_of(build, Rule::gpu_architecture, lacks_code, ">=" + row->before_version);
    }
    return std::nullopt;
}

void add_wheel_misfits(std::vector<Misfit>& misfits, const WheelBuild& build, const DriverInUse& driver,
                       const Strings& gpus) {
    if (!runs_cuda(driver, build.cuda)) {
        misfits.push_back(misfit_of(build, Rule::cuda_driver, too_new_for(driver, build.cuda), build.older));
        misfits.back().finding.hint = newer_driver_advice(driver, build.cuda);
    } else if (build.row != nullptr && build.row->is_compressed && may_not_unpack_gpu_code(driver.cuda)) {
        const std::string cause = fmt::format("has compressed GPU code that {} may not unpack", driver.title);
        misfits.push_back(misfit_of(build, Rule::cuda_driver, cause, "<" + build.row->from_version));
        misfits.back().finding.severity = Severity::warning;
    }
    for (const auto& gpu : gpus) {
        if (std::optional<Misfit> misfit = misfit_for_gpu(build, gpu)) {
            misfit->finding.hint = other_gpu_advice(gpu);
            misfits.push_back(*misfit);
        }
    }
}

/// What follows a virtual package's name, such as "__cuda", among the pin's dependencies and constraints.
std::string asked_of(const CondaPin& pin, const std::string& virtual_package) {
    for (const Strings* specs : {&pin.depends, &pin.constrains}) {
        for (const auto& spec : *specs) {
            if (spec.starts_with(virtual_package + " ")) {
                return std::string(trim(after(spec, " ")));
            }
        }
    }
    return {};
}

/// ">=2.17,<3.0.a0" gives "2.17". Empty if it has no lower bound.
std::string least_asked_of(const CondaPin& pin, const std::string& virtual_package) {
    const std::string asked = asked_of(pin, virtual_package);
    return asked.starts_with(">=") && !contains(asked, "|") ? std::string(before(asked.substr(2), ",")) : "";
}

/// The level of CPU that the pin needs, if the target's is not known to reach it.
std::string missing_cpu_level(const CondaPin& pin, const Target& target) {
    std::string level(after(asked_of(pin, "__archspec"), " "));
    const std::vector<CpuLevel>& levels = target.platform().cpu_levels;
    const auto needed = std::ranges::find(levels, level, &CpuLevel::name);
    if (needed == levels.end() || needed <= std::ranges::find(levels, target.cpu_level(), &CpuLevel::name)) {
        return {};
    }
    return level;
}

Findings refusals_of(const CondaPin& pin, bool is_asked_for, const Target& target,
                     const DriverInUse& driver) {
    Findings refusals;
    const auto refuse = [&](Rule rule, std::string_view cause, std::string hint) {
        refusals.push_back({.rule = rule,
                            .severity = Severity::refusal,
                            .message = fmt::format("{} {} {}", pin.name, pin.version, cause),
                            .hint = std::move(hint)});
    };
    const std::string cuda = least_asked_of(pin, "__cuda");
    if (!driver.cuda.empty() && !driver.may_be_newer && compare_versions(cuda, driver.cuda) > 0) {
        refuse(Rule::cuda_driver, too_new_for(driver, cuda), newer_driver_advice(driver, cuda));
    }
    const std::string glibc = least_asked_of(pin, "__glibc");
    if (compare_versions(glibc, target.glibc) > 0) {
        refuse(Rule::glibc, fmt::format("needs glibc {}, and the target has {}", glibc, target.glibc),
               "lock the project for the server's glibc, or raise target.glibc if the server's is newer");
    }
    const std::string level = missing_cpu_level(pin, target);
    if (!level.empty() && !target.cpu_features.empty()) {
        refuse(Rule::cpu_avx,
               fmt::format("needs a CPU of level {}, and the target's is {}", level, target.cpu_level()),
               "lock the project for the server's CPU");
    }
    for (const auto& gpu : target.gpus) {
        if (is_asked_for && has_version_of_cuda(pin.name) && has_dropped(pin.version, gpu)) {
            refuse(Rule::gpu_architecture, dropped_by(major_minor(pin.version), gpu), other_gpu_advice(gpu));
        }
    }
    return refusals;
}

} // namespace

DriverInUse driver_for_solve(const Manifest& manifest, const std::vector<CondaPin>& conda) {
    DriverInUse driver = driver_in_use({}, manifest.target, {});
    const std::string with_compat = cuda_with_compat(manifest.target, conda);
    if (!driver.cuda.empty() && compare_versions(with_compat, driver.cuda) > 0) {
        driver.cuda = with_compat;
        driver.title += ", with the bundle's cuda-compat,";
    }
    for (const ArchiveSpec& archive : manifest.archives) { // only its files tell which CUDA it gives
        if (contains(archive.name + join(archive.locations, " "), "compat")) {
            driver.cuda.clear();
        }
    }
    return driver;
}

std::vector<Misfit> pip_misfits(const Manifest& manifest, const DriverInUse& driver,
                                const std::vector<PipPin>& pins) {
    std::vector<Misfit> misfits;
    for (const WheelBuild& build : wheel_builds(manifest, pins)) {
        add_wheel_misfits(misfits, build, driver, manifest.target.gpus);
    }
    return misfits;
}

std::vector<Misfit> conda_misfits(const Manifest& manifest, const std::vector<CondaPin>& pins) {
    const DriverInUse driver = driver_for_solve(manifest, pins);
    std::vector<Misfit> misfits;
    for (const CondaPin& pin : pins) {
        const bool is_asked_for = is_requested(pin, manifest);
        for (const Finding& refusal : refusals_of(pin, is_asked_for, manifest.target, driver)) {
            misfits.insert(is_asked_for ? misfits.begin() : misfits.end(),
                           {.package = pin.name, .finding = refusal});
        }
    }
    return misfits;
}

Findings refusals_among(const std::vector<Misfit>& misfits) {
    Findings refusals;
    for (const Misfit& misfit : misfits) {
        const bool is_first = std::ranges::count(refusals, misfit.finding.rule, &Finding::rule) == 0;
        if (misfit.finding.severity == Severity::refusal && is_first) {
            refusals.push_back(misfit.finding);
        }
    }
    return refusals;
}

bool suit_cpu(const std::vector<CondaPin>& pins, const Target& target) {
    return std::ranges::all_of(pins,
                               [&](const CondaPin& pin) { return missing_cpu_level(pin, target).empty(); });
}

} // namespace envpack
