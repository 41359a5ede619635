#include "selfcheck/cuda_library_check.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/gpu_probe.hpp"
#include "known/cuda_libraries.hpp"
#include "known/libraries.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

/// Where conda's packages and NVIDIA's wheels put their libraries.
Strings cuda_library_folders(const std::string& prefix) {
    const Layout& layout = native_layout();
    const std::string conda_libraries = path::join(prefix, layout.libraries);
    Strings folders{conda_libraries};
    for (const auto& python_folder : fs::list(conda_libraries)) {
        const std::string site_packages = path::join(prefix, layout.site_packages(python_folder));
        const std::string wheels = path::join(site_packages, nvidia_wheels_folder);
        for (const auto& wheel : fs::list_if_folder(wheels)) {
            folders.push_back(fmt::format("{}/{}/{}", wheels, wheel, nvidia_wheel_libraries));
        }
    }
    return folders;
}

/// What to give `dlopen`: the bare name, as frameworks do, if that leads into the prefix, and else a path.
/// Nothing if the environment has no such library.
std::optional<std::string> find_library(const std::string& prefix, const std::string& name) {
    const std::string library_links = path::join(prefix, native_layout().library_links);
    if (fs::exists(path::join(library_links, name))) {
        return name;
    }
    for (const auto& folder : cuda_library_folders(prefix)) {
        for (const auto& file : fs::list_if_folder(folder)) {
            if (libraries::unversioned(file) == name) {
                return path::join(folder, file);
            }
        }
    }
    return std::nullopt;
}

CheckResult judge_loading(const CudaLibrary& library, const StepReport& step) {
    const std::string name = "library." + library.key;
    if (step.succeeded()) {
        return {.name = name,
                .status = CheckStatus::pass,
                .detail = fmt::format("{} {}", library.title, step["version"])};
    }
    if (probe_lacks_driver(step)) {
        return {.name = name,
                .status = CheckStatus::skip,
                .detail = "it needs NVIDIA's driver even to be loaded"};
    }
    CheckResult result = probe_failure(name, step);
    result.status = CheckStatus::warn; // if there is a GPU, the check on it fails
    return result;
}

CheckResult check_loads(const GpuProbe& probe, const CudaLibrary& library, const std::string& file,
                        const Environment& environment, const CheckOptions& options) {
    const StepReport step = probe.run({library.key, file}, options.timeout);
    return with_libraries(judge_loading(library, step), step, environment.activation.prefix, library.name);
}

/// One computation by the probe.
struct Computation {
    std::string where;
    size_t argument = 0; ///< a GPU's number; for a collective library, the count of GPUs
};

/// A collective library computes on all GPUs at once, and any other on one GPU of each compute capability.
std::vector<Computation> computations_for(const CudaLibrary& library, const std::vector<Gpu>& gpus) {
    if (library.is_collective) {
        return {{.where = counted(gpus.size(), "GPU"), .argument = gpus.size()}};
    }
    std::vector<Computation> computations;
    Strings capabilities;
    for (size_t number = 0; number < gpus.size(); ++number) {
        if (!has(capabilities, gpus[number].capability)) {
            capabilities.push_back(gpus[number].capability);
            computations.push_back({.where = gpu_label(gpus, number), .argument = number});
        }
    }
    return computations;
}

CheckResult check_computes(const GpuProbe& probe, const CudaLibrary& library, const std::string& file,
                           const Environment& environment, const CheckOptions& options,
                           const Devices& devices) {
    const std::string name = "gpu." + library.key;
    if (devices.gpus.empty()) {
        return devices.unavailable(name);
    }
    const std::string& prefix = environment.activation.prefix;
    Strings places;
    StepReport step;
    for (const Computation& computation : computations_for(library, devices.gpus)) {
        step = probe.run({library.key, file, std::to_string(computation.argument)}, options.timeout);
        if (!step.succeeded()) {
            return with_libraries(probe_failure(name, step, computation.where), step, prefix);
        }
        places.push_back(computation.where);
    }
    CheckResult result{.name = name,
                       .status = CheckStatus::pass,
                       .detail = fmt::format("{} is right on {}", library.work, join(places, " and "))};
    if (step.has("bandwidth")) {
        result.detail += fmt::format(", at {} GB/s", step["bandwidth"]);
    }
    return with_libraries(std::move(result), step, prefix, library.name);
}

} // namespace

void check_gpu_libraries(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         CheckResults& results) {
    const GpuProbe probe(&environment.activation);
    for (const CudaLibrary& library : checked_cuda_libraries()) {
        const std::optional<std::string> file = find_library(environment.activation.prefix, library.name);
        if (file) {
            results.push_back(check_loads(probe, library, *file, environment, options));
            results.push_back(check_computes(probe, library, *file, environment, options, devices));
        }
    }
}

} // namespace envpack
