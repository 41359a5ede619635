#include "resolve/driver_limits.hpp"

#include "known/cuda_builds.hpp"
#include "known/cuda_compat.hpp"
#include "known/drivers.hpp"
#include "known/nvidia_wheels.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {

std::string_view newest_compat_for_target(const Target& target) {
    if (target.driver.empty()) {
        return newest_compat_for(branch_of_cuda(target.driver_cuda));
    }
    return newest_compat_for(before(target.driver, "."));
}

std::vector<VersionLimit> limits_for_server(const Target& target, std::string_view driver_cuda) {
    std::vector<VersionLimit> limits;
    const auto any_gpu = [&](const auto& holds) { return std::ranges::any_of(target.gpus, holds); };
    for (const std::string cuda : {"11", "12", "13"}) {
        if (any_gpu([&](const std::string& gpu) { return has_dropped(cuda, gpu); })) {
            limits.push_back({.name = std::string(nvidia_wheels::cuda_version_package), .below = cuda});
            break;
        }
    }
    for (const CudaBuild& build : cuda_builds()) {
        const bool lacks_code =
            any_gpu([&](const auto& gpu) { return compare_versions(gpu, build.oldest_gpu) < 0; });
        const bool may_not_unpack = build.is_compressed && may_not_unpack_gpu_code(driver_cuda);
        if (!build.conda_package.empty() && (lacks_code || may_not_unpack)) {
            limits.push_back({.name = build.conda_package, .below = build.from_version});
        }
    }
    if (target.driver_cuda.empty()) {
        return limits;
    }
    if (!driver_cuda.empty() && compare_versions(driver_cuda, nccl_memory_pool.driver_cuda) < 0) {
        limits.push_back({.name = std::string(nccl_memory_pool.package),
                          .below = std::string(nccl_memory_pool.from_version)});
    }
    const std::string_view newest = newest_compat_for_target(target);
    if (!newest.empty()) {
        const uint64_t next_minor = parse_number(after(newest, ".")).value_or(0) + 1;
        limits.push_back({.name = std::string(cuda_compat_package),
                          .below = fmt::format("{}.{}", before(newest, "."), next_minor)});
    }
    return limits;
}

bool asks_for_cuda_compat(const Manifest& manifest) {
    return std::ranges::any_of(manifest.conda_packages, [](const MatchSpec& spec) {
        return spec.name == cuda_compat_package || spec.name == cuda_compat_files_package;
    });
}

std::string cuda_with_compat(const Target& target, const std::vector<CondaPin>& pins) {
    std::string newest = target.driver_cuda;
    for (const CondaPin& pin : pins) {
        const std::string cuda = cuda_of_compat_package(pin.name, pin.version);
        if (compare_versions(cuda, newest) > 0) {
            newest = cuda;
        }
    }
    return newest;
}

} // namespace envpack
