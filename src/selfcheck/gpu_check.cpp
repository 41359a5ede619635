#include "selfcheck/gpu_check.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/workers.hpp"
#include "host/gpu_probe.hpp"
#include "host/kernel_driver.hpp"
#include "known/libraries.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string label_of(const std::vector<Gpu>& gpus, size_t number) {
    return fmt::format("GPU {} ({})", number, gpus[number].name);
}

CheckResult failure(std::string name, const std::string& where, const StepReport& step) {
    Diagnosis diagnosis = diagnose(step);
    return {std::move(name), CheckStatus::fail, where + diagnosis.cause, std::move(diagnosis.hint)};
}

CheckResult check_precisions(const std::vector<Gpu>& gpus) {
    CheckResult result{"gpu.precision", CheckStatus::pass};
    Strings lines;
    for (const Gpu& gpu : gpus) {
        Strings precisions;
        for (const auto& [floor, names] : {std::pair("7.0", "fp16"), {"8.0", "bf16, tf32"}, {"8.9", "fp8"}}) {
            append(precisions, compare_versions(gpu.capability, floor) >= 0 ? Strings{names} : Strings());
        }
        add_unique(lines, fmt::format("{} (compute capability {}): {}", gpu.name, gpu.capability,
                                      precisions.empty() ? "no mixed precision" : join(precisions, ", ")));
        if (precisions.empty()) {
            result.status = CheckStatus::warn;
            result.hint = "mixed precision needs compute capability 7.0: train in float32, with AMP off";
        }
    }
    result.detail = join(lines, "\n");
    return result;
}

/// What to give `dlopen`: the name that Paddle gives if that leads into the prefix, else a path. Empty if the
/// environment has no such library.
std::string find_library(const std::string& prefix, const std::string& name) {
    if (fs::exists(fmt::format("{}/{}/{}", prefix, native_layout().library_links, name))) {
        return name;
    }
    Strings folders{prefix + "/lib"};
    for (const auto& python : fs::list(prefix + "/lib")) {
        const std::string site = fmt::format("{}/lib/{}/site-packages", prefix, python);
        for (const auto& part : fs::is_folder(site + "/nvidia") ? fs::list(site + "/nvidia") : Strings()) {
            folders.push_back(fmt::format("{}/nvidia/{}/lib", site, part));
        }
    }
    for (const auto& folder : folders) {
        for (const auto& file : fs::is_folder(folder) ? fs::list(folder) : Strings()) {
            if (libraries::unversioned(file) == name) {
                return path::join(folder, file);
            }
        }
    }
    return {};
}

struct CudaLibrary {
    std::string key; ///< the probe's command
    std::string title;
    std::string work;
};

CheckResult check_loads(const GpuProbe& probe, const CudaLibrary& library, const std::string& file,
                        const Environment& environment, const CheckOptions& options) {
    const StepReport step = probe.run({library.key, file}, options.timeout);
    CheckResult result{"library." + library.key, CheckStatus::pass,
                       fmt::format("{} {}", library.title, step["version"])};
    if (!step.succeeded()) { // the check on the device fails, if there is one
        result = failure(result.name, "", step);
        result.status = CheckStatus::warn;
        if (contains(result.detail, "libcuda.so.1")) {
            result = {result.name, CheckStatus::skip, "it needs NVIDIA's driver even to be loaded"};
        }
    }
    return with_libraries(std::move(result), step, environment.activation.prefix);
}

CheckResult check_computes(const GpuProbe& probe, const CudaLibrary& library, const std::string& file,
                           const Environment& environment, const CheckOptions& options,
                           const std::vector<Gpu>& gpus) {
    const std::string name = "gpu." + library.key;
    const bool collective = library.key == "nccl";
    Strings tried; // one GPU of each kind
    Strings labels;
    StepReport step;
    for (size_t i = 0; i < (collective ? 1 : gpus.size()); ++i) {
        if (has(tried, gpus[i].capability)) {
            continue;
        }
        tried.push_back(gpus[i].capability);
        labels.push_back(collective ? counted(gpus.size(), "GPU") : label_of(gpus, i));
        step = probe.run({library.key, file, std::to_string(collective ? gpus.size() : i)}, options.timeout);
        if (!step.succeeded()) {
            return with_libraries(failure(name, labels.back() + ": ", step), step,
                                  environment.activation.prefix);
        }
    }
    const std::string bandwidth =
        step["bandwidth"].empty() ? "" : fmt::format(", at {} GB/s", step["bandwidth"]);
    return with_libraries(
        {name, CheckStatus::pass,
         fmt::format("{} is right on {}{}", library.work, join(labels, " and "), bandwidth)},
        step, environment.activation.prefix);
}

} // namespace

CheckResult Devices::unavailable(std::string name) const {
    return {std::move(name), required ? CheckStatus::fail : CheckStatus::skip,
            absent ? "no GPU to run it on" : "the driver's checks failed"};
}

Devices check_driver(const Environment& environment, const CheckOptions& options, CheckResults& results) {
    const GpuProbe probe(&environment.activation);
    const StepReport listing = probe.run({"devices"}, options.driver_timeout);
    const std::vector<Gpu> gpus = gpus_in(listing);
    Devices devices{{}, means_no_device(listing), options.require_gpu};
    if (!listing.succeeded() || gpus.empty()) {
        CheckResult result = listing.succeeded()
                                 ? CheckResult{"gpu.driver", CheckStatus::fail, "the driver lists no device",
                                               "check CUDA_VISIBLE_DEVICES, and that the job was given a GPU"}
                                 : failure("gpu.driver", "", listing);
        if (devices.absent) {
            const bool explained = !listing["status"].empty();
            result = {"gpu.driver", options.require_gpu ? CheckStatus::fail : CheckStatus::skip,
                      "this host has no NVIDIA device" + (explained ? "; " + result.detail : ""),
                      explained ? result.hint : "run `envpack check` again on a node with a GPU"};
        }
        results.insert(results.end(), {result, devices.unavailable("gpu.kernel")});
        return devices;
    }
    const std::string version = kernel_driver_version();
    const std::string found = fmt::format("{}CUDA {}, {}", version.empty() ? "" : "driver " + version + ", ",
                                          listing["cuda"], counted(gpus.size(), "GPU"));
    results.push_back(
        with_libraries({"gpu.driver", CheckStatus::pass, found}, listing, environment.activation.prefix));
    CheckResults kernels(gpus.size());
    Workers(static_cast<unsigned>(gpus.size()))
        .for_each(gpus.size(), [&](size_t i) { // so that hangs do not add up
            const StepReport step = probe.run({"kernel", std::to_string(i)}, options.driver_timeout);
            const std::string name = fmt::format("gpu.kernel.{}", i);
            kernels[i] = step.succeeded() ? CheckResult{name, CheckStatus::pass,
                                                        label_of(gpus, i) + ": computed the right values"}
                                          : failure(name, label_of(gpus, i) + ": ", step);
        });
    results.insert(results.end(), kernels.begin(), kernels.end());
    results.push_back(check_precisions(gpus));
    devices.gpus = any_failed(kernels) ? std::vector<Gpu>() : gpus;
    return devices;
}

void check_gpu_libraries(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         CheckResults& results) {
    const GpuProbe probe(&environment.activation);
    for (const CudaLibrary& library : {CudaLibrary{"cublas", "cuBLAS", "a matrix product"},
                                       {"cudnn", "cuDNN", "a convolution"},
                                       {"nccl", "NCCL", "an all-reduce"}}) {
        if (const std::string file = find_library(environment.activation.prefix, "lib" + library.key + ".so");
            !file.empty()) {
            results.push_back(check_loads(probe, library, file, environment, options));
            results.push_back(devices.gpus.empty()
                                  ? devices.unavailable("gpu." + library.key)
                                  : check_computes(probe, library, file, environment, options, devices.gpus));
        }
    }
}

} // namespace envpack
