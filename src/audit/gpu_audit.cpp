#include "audit/audit.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "binary/fatbin.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool driver_runs(const Target& target, const std::string& cuda) {
    const std::string oldest = oldest_driver_for(cuda);
    if (compare_versions(target.driver_cuda, cuda_of_driver(oldest)) != 0 || target.driver.empty()) {
        return compare_versions(target.driver_cuda, cuda_of_driver(oldest)) >=
               0; // forward compatibility raises it
    }
    return compare_versions(before(target.driver, "."), before(oldest, ".")) != 0 ||
           !contains(target.driver, ".") || compare_versions(target.driver, oldest) >= 0;
}

void audit_driver(const RuntimeNeeds& needs, const Target& target, Findings& findings) {
    const std::string driver = target.driver.empty() ? "the driver" : "driver " + target.driver;
    for (const CudaDemand& demand : needs.cuda) {
        if (!driver_runs(target, demand.version)) {
            findings.push_back(
                {Rule::cuda_driver, demand.certain ? Severity::refusal : Severity::warning,
                 fmt::format("{} is for CUDA {}, and {} runs CUDA up to {}", demand.package->label(),
                             demand.version, driver, target.driver_cuda),
                 fmt::format("choose builds for CUDA {}, or update the driver to {} or later",
                             compare_versions(target.driver_cuda, "11") >= 0
                                 ? std::string(before(target.driver_cuda, ".")) + ".x"
                                 : target.driver_cuda + " or older",
                             oldest_driver_for(demand.version))});
        }
    }
    const auto& libraries = needs.gpu_libraries;
    const auto packed = std::find_if(libraries.begin(), libraries.end(), [](const GpuLibrary& one) {
        return one.least_share > 0 && uses_zstd(one.file->entry->elf->gpu_code);
    });
    if (packed != libraries.end() && before(target.driver_cuda, ".") == "12" &&
        compare_versions(target.driver_cuda, "12.4") < 0) {
        findings.push_back({Rule::cuda_driver, Severity::warning,
                            fmt::format("{} has compressed GPU code that {} may not unpack",
                                        Culprit{packed->file}.describe(), driver),
                            "update the driver to 550 or later, or choose a build for CUDA 12.1"});
    }
}

Findings audit_capability(const RuntimeNeeds& needs, const Target& target, const std::string& gpu) {
    Findings findings;
    Strings unusable;
    Strings compiled;
    const std::string other_build =
        fmt::format("choose builds that have code for {}; that takes {}", gpu, cuda_range_for(gpu));
    for (const auto& [file, least_share] : needs.gpu_libraries) {
        const GpuCode& code = file->entry->elf->gpu_code;
        const Coverage covered = coverage(code, gpu, target.driver_cuda);
        if (covered.with_ptx >= least_share && covered.with_ptx > 0) {
            append(compiled,
                   covered.native < least_share ? Strings{std::string(path::name(file->path))} : Strings());
        } else if (least_share == 0) {
            add_unique(unusable, fmt::format("{} of {}", path::name(file->path), file->package->label()));
        } else if (covered.with_newer >= least_share) {
            findings.push_back(
                {Rule::gpu_architecture, Severity::refusal,
                 fmt::format("{} has only PTX for compute capability {}, too new for a driver for CUDA {}",
                             Culprit{file}.describe(), gpu, target.driver_cuda),
                 "update the driver, or " + other_build});
        } else {
            findings.push_back({Rule::gpu_architecture, Severity::refusal,
                                fmt::format("{} has no code for compute capability {}, only for {}",
                                            Culprit{file}.describe(), gpu,
                                            join(native_capabilities(code, least_share), ", ")),
                                other_build});
        }
    }
    for (const CudaDemand& demand : findings.empty() ? needs.cuda : std::vector<CudaDemand>()) {
        if (has_dropped(demand.version, gpu)) {
            findings.push_back({Rule::gpu_architecture,
                                demand.certain ? Severity::refusal : Severity::warning,
                                fmt::format("{} is for CUDA {}, which has dropped compute capability {}",
                                            demand.package->label(), demand.version, gpu),
                                other_build});
        }
    }
    if (findings.empty() && !compiled.empty()) {
        findings.push_back({Rule::gpu_architecture, Severity::warning,
                            fmt::format("the driver must compile {} for compute capability {} on first use, "
                                        "which can take many minutes "
                                        "and may fail",
                                        join_some(compiled), gpu),
                            other_build});
    } else if (findings.empty() && !unusable.empty()) {
        findings.push_back(
            {Rule::gpu_architecture, Severity::warning,
             fmt::format("there is no code for compute capability {} in {}", gpu, join_some(unusable)),
             "this matters only if you use that part of the package"});
    }
    return findings;
}

} // namespace

void audit_gpus(const RuntimeNeeds& needs, const Target& target, Tolerate tolerate, Findings& findings) {
    if (!target.driver_cuda.empty()) {
        audit_driver(needs, target, findings);
    }
    Findings all;
    bool one_works = false;
    for (const auto& gpu : target.gpus) {
        const Findings found = audit_capability(needs, target, gpu);
        one_works = one_works || std::none_of(found.begin(), found.end(), [](const auto& one) {
                        return one.severity == Severity::refusal;
                    });
        all.insert(all.end(), found.begin(), found.end());
    }
    for (Finding& finding : all) {
        finding.severity =
            tolerate == Tolerate::some_gpus && one_works ? Severity::warning : finding.severity;
        findings.push_back(std::move(finding));
    }
}

} // namespace envpack
