#include "host/gpu_probe.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "host/kernel_driver.hpp"

#include <algorithm>
#include <array>

namespace envpack {
namespace {

struct KnownError {
    std::string_view status;
    std::string_view meaning; ///< holds `sign`
    std::string_view sign;    ///< the part that frameworks' messages have too
    std::string_view hint;
};

constexpr std::string_view update_driver =
    "update the driver, or build again with target.host set, for an older CUDA";

constexpr std::array<KnownError, 13> known_errors{{
    {"2", "out of memory", "out of memory",
     "another job may hold the GPU; choose a free one with CUDA_VISIBLE_DEVICES"},
    {"34", "libcuda is a stub library, not the driver", "stub library",
     "remove the stubs/ folder from LD_LIBRARY_PATH"},
    {"35", "the driver version is insufficient for this CUDA: the driver is too old",
     "driver version is insufficient", update_driver},
    {"46", "the device is busy or unavailable", "busy or unavailable",
     "it may be in exclusive mode, and held by another process"},
    {"100", "no CUDA-capable device is visible", "no CUDA-capable device",
     "check that the nvidia module is loaded, and that the job or container was given a GPU"},
    {"209", "there is no kernel image for this GPU", "no kernel image",
     "use a build for this GPU's compute capability; with target.host set, `envpack build` names one"},
    {"214", "an uncorrectable ECC error", "uncorrectable ECC",
     "the GPU's memory is faulty: see `nvidia-smi -q -d ECC`"},
    {"221", "the driver's PTX JIT compiler is missing", "PTX JIT compiler",
     "repair the driver, or the container's mount of libnvidia-ptxjitcompiler.so.1"},
    {"222", "the PTX is from an unsupported toolchain: the driver is too old", "unsupported toolchain",
     update_driver},
    {"802", "the system is not yet initialized", "not yet initialized",
     "start nvidia-fabricmanager, in the driver's own version"},
    {"803", "the kernel's driver and libcuda mismatch", "unsupported display driver",
     "reboot after a driver upgrade, or remove a stray libcuda from LD_LIBRARY_PATH"},
    {"804", "forward compatibility does not work on this GPU: libcuda and the kernel's driver mismatch",
     "orward compatibility",
     "remove the compat/ folder from LD_LIBRARY_PATH, or reboot after a driver upgrade"},
    {"999", "an unknown error", "CUDA unknown error",
     "look for Xid lines in `dmesg`; reloading nvidia_uvm often helps after a suspend"},
}};

Diagnosis from_status(const StepReport& step) {
    const std::string call = step["call"];
    Diagnosis diagnosis{fmt::format("{} returned {}", call, step["status"])};
    if (call.starts_with("nccl")) {
        diagnosis.hint = "run again with NCCL_DEBUG=INFO; a small /dev/shm is a common cause";
    } else if (call.starts_with("cublas") || call.starts_with("cudnn")) {
        diagnosis.hint =
            "the library may be too new for the driver, or have no code for this GPU: see `envpack inspect`";
    }
    for (const KnownError& known : known_errors) {
        if (diagnosis.hint.empty() && known.status == step["status"]) {
            diagnosis = {fmt::format("{}: {}", diagnosis.cause, known.meaning), std::string(known.hint)};
        }
    }
    if (const Variables environment = current_variables();
        step["status"] == "100" && environment.contains("CUDA_VISIBLE_DEVICES")) {
        diagnosis.hint = fmt::format("CUDA_VISIBLE_DEVICES is '{}', which hides the devices: unset it",
                                     variable("CUDA_VISIBLE_DEVICES"));
    }
    for (const auto& library : step.all("loaded")) {
        if (call == "cuInit" && contains(library, "/libcuda.so")) {
            const std::string module = kernel_driver_version();
            diagnosis.cause +=
                fmt::format(" ({}{})", library, module.empty() ? "" : "; the kernel's driver is " + module);
        }
    }
    return diagnosis;
}

} // namespace

GpuProbe::GpuProbe(const Activation* activation)
    : m_activation(activation), m_program(embedded_file("gpu-probe")) {}

StepReport GpuProbe::run(Strings arguments, std::chrono::seconds timeout) const {
    arguments.insert(arguments.begin(), m_program.path());
    return m_activation != nullptr ? run_step(*m_activation, std::move(arguments), timeout)
                                   : run_step({std::move(arguments)}, timeout);
}

Diagnosis diagnose(const StepReport& step) {
    if (!step["status"].empty()) {
        return from_status(step);
    }
    if (!step["missing"].empty()) {
        return {step["missing"], step["call"] == "dlopen(libcuda.so.1)"
                                     ? "install NVIDIA's driver, or start the container with its GPUs"
                                     : "add the package that has the missing library to the manifest"};
    }
    if (!step["error"].empty()) {
        return {step["error"], step["error"].starts_with("wrong")
                                   ? "the GPU or its driver is faulty: look for Xid lines in `dmesg`"
                                   : "the library or the driver may be too old"};
    }
    const bool collective = step["collective"] == "yes";
    return {fmt::format("{} {}", step["call"].empty() ? "the probe" : step["call"], step.outcome.summary(3)),
            !step.outcome.timed_out ? "look for Xid lines in `dmesg`, and for another CUDA on LD_LIBRARY_PATH"
            : collective            ? "try NCCL_P2P_DISABLE=1; if that helps, turn off ACS or the IOMMU"
                         : "the driver hangs: see whether nvidia-smi does too, and reset the GPU or reboot"};
}

std::string remedy_for(std::string_view message) {
    for (const KnownError& known : known_errors) {
        if (contains(message, known.sign)) {
            return std::string(known.hint);
        }
    }
    if (contains(message, "driver on your system is too old")) {
        return std::string(update_driver);
    }
    return contains(message, "Mismatched GPU Architecture") ? remedy_for("no kernel image") : "";
}

bool means_no_device(const StepReport& listing) {
    const bool found_nothing = listing.succeeded() || !listing["missing"].empty() ||
                               has({"34", "100"}, listing["status"]) ||
                               listing.outcome.status == 127; // not even glibc
    return found_nothing && listing.all("device").empty() && !host_has_nvidia_device();
}

} // namespace envpack
