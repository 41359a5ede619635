#include "audit/driver_audit.hpp"

#include "base/error.hpp"
#include "binary/fatbin.hpp"
#include "known/cuda_compat.hpp"
#include "known/windows.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_desktop_gpu(const std::string& name) {
    return std::ranges::any_of(brands_without_compat(),
                               [&](const auto& brand) { return contains(name, brand); });
}

/// Empty if the environment will use it.
std::string why_compat_is_unused(const CudaCompat& compat, const DriverInUse& driver) {
    const std::string subject = fmt::format("the bundle's cuda-compat, for CUDA {},", compat.cuda);
    if (driver.has_desktop_gpus) {
        return subject + " works only on data-centre and workstation GPUs";
    }
    if (compare_versions(driver.branch, compat.branch) >= 0) {
        return subject + " is no newer than the driver";
    }
    if (!compat.suits(driver.branch)) {
        return fmt::format("{} works only on the driver branches {}", subject, join(compat.branches, ", "));
    }
    if (!compat.is_active) {
        return subject + " is not on LD_LIBRARY_PATH; if you build the bundle again, it will be";
    }
    return {};
}

bool driver_runs(const DriverInUse& driver, const std::string& cuda) {
    const std::string_view least = has_minor_version_compatibility(cuda) ? before(cuda, ".") : cuda;
    const int order = compare_versions(driver.cuda, least);
    if (order < 0 || (order > 0 && !driver.is_windows)) {
        return order > 0;
    }
    // Within the oldest branch, its first releases may be too old.
    const std::string oldest = driver.oldest_for(cuda);
    const bool is_release_known = contains(driver.release, ".");
    const bool is_oldest_branch = driver.is_windows || before(driver.release, ".") == before(oldest, ".");
    return !is_release_known || !is_oldest_branch || compare_versions(driver.release, oldest) >= 0;
}

/// The versions of CUDA that a driver runs: "12.x", or "10.2 or older".
std::string cuda_versions_for(const std::string& driver_cuda) {
    if (has_minor_version_compatibility(driver_cuda)) {
        return fmt::format("{}.x", before(driver_cuda, "."));
    }
    return driver_cuda + " or older";
}

Finding cuda_too_new(const CudaDemand& demand, const DriverInUse& driver) {
    if (driver.may_be_newer) {
        return {.rule = Rule::cuda_driver,
                .severity = Severity::warning,
                .message = fmt::format("{} is for CUDA {}, and envpack does not know whether {} runs that",
                                       demand.package->label(), demand.version, driver.title),
                .hint = "set target.driver_cuda to the CUDA version that nvidia-smi shows"};
    }
    const std::string hint =
        fmt::format("choose builds for CUDA {}, or {}", cuda_versions_for(driver.cuda),
                    update_driver_hint(driver.oldest_for(demand.version), demand.version));
    return {.rule = Rule::cuda_driver,
            .severity = demand.is_required ? Severity::refusal : Severity::warning,
            .message = fmt::format("{} is for CUDA {}, and {} runs CUDA up to {}", demand.package->label(),
                                   demand.version, driver.title, driver.cuda),
            .hint = with_compat_hint(hint, driver, before(demand.version, "."))};
}

Finding driver_lacks_function(const DriverCallDemand& demand, const DriverInUse& driver) {
    const DriverCall& call = demand.call;
    std::string subject = demand.package->label();
    std::string older = fmt::format("ask for \"{}<{}\" in conda.packages", call.package, call.from_version);
    if (demand.package->kind != PackageKind::conda) {
        subject = fmt::format("{} {} of {}", call.package, demand.version, subject);
        older = fmt::format("use a build of {}<{}", call.package, call.from_version);
    }
    const std::string hint = fmt::format(
        "{}, or {}", older, update_driver_hint(branch_of_cuda(call.driver_cuda), call.driver_cuda));
    return {.rule = Rule::cuda_driver,
            .severity = Severity::refusal,
            .message = fmt::format("{} calls {}, which needs a driver for CUDA {}, and {} runs CUDA up to {}",
                                   subject, call.function, call.driver_cuda, driver.title, driver.cuda),
            .hint = with_compat_hint(hint, driver, call.driver_cuda)};
}

/// Warns of the first such library only.
void audit_compressed_code(const RuntimeNeeds& needs, const DriverInUse& driver, Findings& findings) {
    if (!may_not_unpack_gpu_code(driver.cuda)) {
        return;
    }
    for (const GpuLibrary& library : needs.gpu_libraries) {
        if (library.is_essential() && uses_zstd(library.code())) {
            findings.push_back(
                {.rule = Rule::cuda_driver,
                 .severity = Severity::warning,
                 .message = fmt::format("{} has compressed GPU code that {} may not unpack",
                                        Culprit{.file = library.file}.describe(), driver.title),
                 .hint = std::string(compressed_gpu_code_remedy)});
            return;
        }
    }
}

} // namespace

std::string DriverInUse::oldest_for(std::string_view wanted) const {
    return is_windows ? windows::oldest_driver_for(wanted) : oldest_driver_for(wanted);
}

DriverInUse driver_in_use(const RuntimeNeeds& needs, const Target& target, const Strings& gpu_names) {
    DriverInUse driver{.title = target.driver.empty() ? "the driver" : "driver " + target.driver,
                       .cuda = target.driver_cuda,
                       .release = target.driver,
                       .branch = std::string(before(target.driver, ".")),
                       .has_desktop_gpus =
                           !gpu_names.empty() && std::ranges::all_of(gpu_names, is_desktop_gpu),
                       .is_windows = target.platform().is_windows()};
    if (driver.cuda.empty()) {
        return driver;
    }
    if (target.driver.empty()) {
        driver.branch = branch_of_cuda(driver.cuda);
    } else if (driver.cuda == cuda_of_driver(target.driver)) { // it may have been worked out from that
        driver.cuda = newest_cuda_of_driver(target.driver);
        driver.may_be_newer = is_unknown_driver(target.driver);
    }
    if (!needs.compat || driver.branch.empty()) {
        return driver;
    }
    driver.compat_problem = why_compat_is_unused(*needs.compat, driver);
    if (driver.compat_problem.empty()) {
        driver.title += ", with the bundle's cuda-compat,";
        driver.cuda = needs.compat->cuda;
        driver.release.clear();
        driver.may_be_newer = false;
    }
    return driver;
}

std::string update_driver_hint(std::string_view oldest, std::string_view cuda) {
    if (oldest.empty()) {
        return fmt::format("update the driver to one for CUDA {}", cuda);
    }
    return fmt::format("update the driver to {} or later", oldest);
}

std::string with_compat_hint(const std::string& hint, const DriverInUse& driver, std::string_view cuda) {
    Strings lines{hint};
    if (!driver.compat_problem.empty()) {
        lines.push_back(driver.compat_problem);
    }
    if (driver.has_desktop_gpus || driver.is_windows || driver.branch.empty()) {
        return join(lines, "\n");
    }
    const std::string_view newest = newest_compat_for(driver.branch);
    if (compare_versions(newest, cuda) >= 0) {
        lines.push_back(fmt::format("if the driver cannot change and the GPUs are data-centre models, add "
                                    "\"{}>={}\" to conda.packages; up to version {} it works on driver {}",
                                    cuda_compat_package, cuda, newest, driver.branch));
    } else {
        lines.push_back(
            fmt::format("{} gives some drivers a newer CUDA, but none is known to give CUDA {} to "
                        "driver {}",
                        cuda_compat_package, cuda, driver.branch));
    }
    return join(lines, "\n");
}

void audit_driver(const RuntimeNeeds& needs, const DriverInUse& driver, Findings& findings) {
    if (driver.cuda.empty()) {
        return;
    }
    std::set<const Package*> reported;
    for (const CudaDemand& demand : needs.cuda) {
        if (driver_runs(driver, demand.version)) {
            continue;
        }
        findings.push_back(cuda_too_new(demand, driver));
        reported.insert(demand.package);
    }
    for (const DriverCallDemand& demand : needs.driver_calls) {
        if (compare_versions(driver.cuda, demand.call.driver_cuda) < 0 &&
            !reported.contains(demand.package)) {
            findings.push_back(driver_lacks_function(demand, driver));
        }
    }
    audit_compressed_code(needs, driver, findings);
}

} // namespace envpack
