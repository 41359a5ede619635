#include "audit/parts.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "binary/fatbin.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack {
namespace {

Severity severity_of(const CudaDemand& demand) {
    return demand.is_required ? Severity::refusal : Severity::warning;
}

std::string describe_library(const GpuLibrary& library) {
    return Culprit{.file = library.file}.describe();
}

std::string describe_driver(const Target& target) {
    return target.driver.empty() ? "the driver" : "driver " + target.driver;
}

bool driver_runs(const Target& target, const std::string& cuda) {
    // The driver's CUDA counts before its own version, because forward compatibility raises it.
    const std::string oldest = oldest_driver_for(cuda);
    const int cuda_order = compare_versions(target.driver_cuda, cuda_of_driver(oldest));
    if (cuda_order != 0) {
        return cuda_order > 0;
    }
    // Within the oldest branch, its first releases may be too old.
    const bool is_release_known = contains(target.driver, ".");
    const bool is_oldest_branch = compare_versions(before(target.driver, "."), before(oldest, ".")) == 0;
    if (is_release_known && is_oldest_branch) {
        return compare_versions(target.driver, oldest) >= 0;
    }
    return true;
}

/// The versions of CUDA that a driver runs: "12.x", or "10.2 or older".
std::string cuda_versions_for(const std::string& driver_cuda) {
    if (has_minor_version_compatibility(driver_cuda)) {
        return fmt::format("{}.x", before(driver_cuda, "."));
    }
    return driver_cuda + " or older";
}

void audit_cuda_versions(const RuntimeNeeds& needs, const Target& target, Findings& findings) {
    for (const CudaDemand& demand : needs.cuda) {
        if (driver_runs(target, demand.version)) {
            continue;
        }
        findings.push_back(
            {.rule = Rule::cuda_driver,
             .severity = severity_of(demand),
             .message = fmt::format("{} is for CUDA {}, and {} runs CUDA up to {}", demand.package->label(),
                                    demand.version, describe_driver(target), target.driver_cuda),
             .hint = fmt::format("choose builds for CUDA {}, or update the driver to {} or later",
                                 cuda_versions_for(target.driver_cuda), oldest_driver_for(demand.version))});
    }
}

/// Warns of the first such library only.
void audit_compressed_code(const RuntimeNeeds& needs, const Target& target, Findings& findings) {
    if (!may_not_unpack_gpu_code(target.driver_cuda)) {
        return;
    }
    for (const GpuLibrary& library : needs.gpu_libraries) {
        if (library.is_essential() && uses_zstd(library.code())) {
            findings.push_back({.rule = Rule::cuda_driver,
                                .severity = Severity::warning,
                                .message = fmt::format("{} has compressed GPU code that {} may not unpack",
                                                       describe_library(library), describe_driver(target)),
                                .hint = std::string(compressed_gpu_code_remedy)});
            return;
        }
    }
}

std::string other_build_hint(const std::string& gpu) {
    return fmt::format("choose builds that have code for {}; that takes {}", gpu, cuda_range_for(gpu));
}

/// For an essential library that has too little code which the GPU can run.
Finding lacks_gpu_code(const GpuLibrary& library, const Coverage& covered, const Target& target,
                       const std::string& gpu) {
    Finding finding{.rule = Rule::gpu_architecture, .severity = Severity::refusal};
    if (covered.with_newer >= library.least_share) {
        finding.message =
            fmt::format("{} has only PTX for compute capability {}, too new for a driver for CUDA {}",
                        describe_library(library), gpu, target.driver_cuda);
        finding.hint = "update the driver, or " + other_build_hint(gpu);
    } else {
        const Strings capabilities = native_capabilities(library.code(), library.least_share);
        finding.message = fmt::format("{} has no code for compute capability {}, only for {}",
                                      describe_library(library), gpu, join(capabilities, ", "));
        finding.hint = other_build_hint(gpu);
    }
    return finding;
}

/// The libraries that do not have enough cubins for one GPU.
struct CodeGaps {
    Findings refusals; ///< for the essential ones that cannot run
    Strings compiled;  ///< the essential ones whose PTX the driver must compile
    Strings unusable;  ///< the others that cannot run
};

CodeGaps find_code_gaps(const RuntimeNeeds& needs, const Target& target, const std::string& gpu) {
    CodeGaps gaps;
    for (const GpuLibrary& library : needs.gpu_libraries) {
        const std::string_view name = path::name(library.file->path);
        const Coverage covered = coverage(library.code(), gpu, target.driver_cuda);
        const bool runs = covered.with_ptx > 0 && covered.with_ptx >= library.least_share;
        if (runs) {
            if (covered.native < library.least_share) {
                gaps.compiled.emplace_back(name);
            }
        } else if (library.is_essential()) {
            gaps.refusals.push_back(lacks_gpu_code(library, covered, target, gpu));
        } else {
            add_unique(gaps.unusable, fmt::format("{} of {}", name, library.file->package->label()));
        }
    }
    return gaps;
}

Findings audit_dropped_capability(const RuntimeNeeds& needs, const std::string& gpu) {
    Findings findings;
    for (const CudaDemand& demand : needs.cuda) {
        if (has_dropped(demand.version, gpu)) {
            findings.push_back(
                {.rule = Rule::gpu_architecture,
                 .severity = severity_of(demand),
                 .message = fmt::format("{} is for CUDA {}, which has dropped compute capability {}",
                                        demand.package->label(), demand.version, gpu),
                 .hint = other_build_hint(gpu)});
        }
    }
    return findings;
}

/// Reports only the gravest kind of problem that GPUs of this compute capability have.
Findings audit_capability(const RuntimeNeeds& needs, const Target& target, const std::string& gpu) {
    const CodeGaps gaps = find_code_gaps(needs, target, gpu);
    if (!gaps.refusals.empty()) {
        return gaps.refusals;
    }
    Findings findings = audit_dropped_capability(needs, gpu);
    if (!findings.empty()) {
        return findings;
    }
    if (!gaps.compiled.empty()) {
        findings.push_back({.rule = Rule::gpu_architecture,
                            .severity = Severity::warning,
                            .message = fmt::format("the driver must compile {} for compute capability {} on "
                                                   "first use, which can take many minutes and may fail",
                                                   join_some(gaps.compiled), gpu),
                            .hint = other_build_hint(gpu)});
    } else if (!gaps.unusable.empty()) {
        findings.push_back({.rule = Rule::gpu_architecture,
                            .severity = Severity::warning,
                            .message = fmt::format("there is no code for compute capability {} in {}", gpu,
                                                   join_some(gaps.unusable)),
                            .hint = std::string(unused_part_hint)});
    }
    return findings;
}

bool any_refusal(const Findings& findings) {
    return std::ranges::any_of(findings,
                               [](const Finding& finding) { return finding.severity == Severity::refusal; });
}

} // namespace

void audit_gpus(const RuntimeNeeds& needs, const Target& target, Tolerate tolerate, Findings& findings) {
    if (!target.driver_cuda.empty()) {
        audit_cuda_versions(needs, target, findings);
        audit_compressed_code(needs, target, findings);
    }
    Findings of_all_gpus;
    bool one_works = false;
    for (const auto& gpu : target.gpus) {
        const Findings of_gpu = audit_capability(needs, target, gpu);
        if (!any_refusal(of_gpu)) {
            one_works = true;
        }
        of_all_gpus.insert(of_all_gpus.end(), of_gpu.begin(), of_gpu.end());
    }
    for (Finding& finding : of_all_gpus) {
        if (tolerate == Tolerate::some_gpus && one_works) {
            finding.severity = Severity::warning;
        }
        findings.push_back(std::move(finding));
    }
}

} // namespace envpack
