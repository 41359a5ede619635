#include "host/gpu_probe.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "host/host_libraries.hpp"
#include "host/kernel_driver.hpp"
#include "known/cuda_errors.hpp"
#include "known/cuda_libraries.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

/// How much of a crashed probe's output is shown.
constexpr size_t probe_lines_shown = 3;

/// What the call that failed returned, if one did.
std::optional<uint64_t> failed_status(const StepReport& step) {
    return parse_number(step["status"]);
}

/// Null for a function of the driver.
const CudaLibrary* library_of_function(std::string_view function) {
    for (const CudaLibrary& library : checked_cuda_libraries()) {
        if (function.starts_with(library.key)) {
            return &library;
        }
    }
    return nullptr;
}

/// Names the libcuda that was loaded and the kernel's driver, which must match.
std::string describe_loaded_driver(const StepReport& step) {
    std::string text;
    for (const auto& file : step.all("loaded")) {
        if (!known_name_of(file).starts_with(libcuda_name)) {
            continue;
        }
        const std::string kernel_driver = kernel_driver_version();
        if (kernel_driver.empty()) {
            text += fmt::format(" ({})", file);
        } else {
            text += fmt::format(" ({}; the kernel's driver is {})", file, kernel_driver);
        }
    }
    return text;
}

/// The library's own account of its error. NCCL before 2.13 only prints it.
std::string explanation_in(const StepReport& step) {
    if (step.has("explanation")) {
        return step["explanation"];
    }
    std::string last;
    for (const auto& line : words(step.outcome.out + "\n" + step.outcome.err, "\n")) {
        if (contains(line, nccl_warning_mark)) {
            last = trim(after(line, nccl_warning_mark));
        }
    }
    return last;
}

/// The most exact remedy that is known: for the library's own words, for the status, or for the library.
std::string remedy_for_call(const CudaLibrary* library, const CudaError* error,
                            std::string_view explanation) {
    const std::string_view for_words = remedy_for_cuda_message(explanation);
    if (!for_words.empty()) {
        return std::string(for_words);
    }
    if (error != nullptr && !error->hint.empty()) {
        return std::string(error->hint);
    }
    if (library != nullptr) {
        return library->hint;
    }
    return "see whether nvidia-smi works, and look for NVRM lines in `dmesg`";
}

Diagnosis diagnose_failed_call(const StepReport& step) {
    const std::string call = step["call"];
    const std::optional<uint64_t> status = failed_status(step);
    const CudaLibrary* library = library_of_function(call);
    const std::string library_key = library != nullptr ? library->key : "";
    const CudaError* error = status ? find_cuda_error(library_key, *status) : nullptr;
    const std::string explanation = explanation_in(step);

    Diagnosis diagnosis{.cause = fmt::format("{} returned {}", call, step["status"]),
                        .hint = remedy_for_call(library, error, explanation)};
    if (error != nullptr) {
        diagnosis.cause += fmt::format(" ({}): {}", error->name, error->meaning);
    } else if (step.has("status_name")) {
        diagnosis.cause += fmt::format(" ({})", step["status_name"]);
    }
    if (!explanation.empty()) {
        diagnosis.cause += ": " + explanation;
    }
    const bool sees_no_device = library == nullptr && status == cuda_status_no_device;
    if (sees_no_device && current_variables().contains("CUDA_VISIBLE_DEVICES")) {
        diagnosis.hint = fmt::format("CUDA_VISIBLE_DEVICES is '{}', which hides the devices: unset it",
                                     variable("CUDA_VISIBLE_DEVICES"));
    }
    if (call == "cuInit") {
        diagnosis.cause += describe_loaded_driver(step);
    }
    return diagnosis;
}

Diagnosis diagnose_missing_library(const StepReport& step) {
    const bool is_driver = step["call"].ends_with(fmt::format("({})", native_platform().driver_library));
    return {.cause = step["missing"],
            .hint = is_driver ? "install NVIDIA's driver, or start the container with its GPUs"
                              : "add the package that has the missing library to the manifest"};
}

/// The probe found a wrong result, or a library that lacks a function.
Diagnosis diagnose_reported_error(const StepReport& step) {
    return {.cause = step["error"],
            .hint = step.has("wrong_result")
                        ? "the GPU or its driver is faulty: look for Xid lines in `dmesg`"
                        : "the library or the driver may be too old"};
}

Diagnosis diagnose_crash_or_hang(const StepReport& step) {
    const std::string culprit = step.has("call") ? step["call"] : "the probe";
    Diagnosis diagnosis{.cause = fmt::format("{} {}", culprit, step.outcome.summary(probe_lines_shown))};
    if (!step.outcome.timed_out) {
        diagnosis.hint = "look for Xid lines in `dmesg`, and for another CUDA on LD_LIBRARY_PATH";
    } else if (step.has("collective")) {
        diagnosis.hint = "try NCCL_P2P_DISABLE=1; if that helps, turn off ACS or the IOMMU";
    } else {
        diagnosis.hint = "the driver hangs: see whether nvidia-smi does too, and reset the GPU or reboot";
    }
    return diagnosis;
}

} // namespace

GpuProbe::GpuProbe(const Activation* activation)
    : m_activation(activation),
      m_program(embedded_file(fmt::format("gpu-probe{}", native_layout().program_suffix()))) {}

StepReport GpuProbe::run(Strings arguments, std::chrono::seconds timeout) const {
    arguments.insert(arguments.begin(), m_program.path());
    if (m_activation != nullptr) {
        return run_step(*m_activation, "gpu", std::move(arguments), timeout);
    }
    return run_step(Command{.arguments = std::move(arguments)}, timeout);
}

Diagnosis diagnose(const StepReport& step) {
    if (step.has("status")) {
        return diagnose_failed_call(step);
    }
    if (step.has("missing")) {
        return diagnose_missing_library(step);
    }
    if (step.has("error")) {
        return diagnose_reported_error(step);
    }
    return diagnose_crash_or_hang(step);
}

bool probe_lacks_driver(const StepReport& step) {
    if (step.has("status") || step.has("error")) {
        return false;
    }
    // The loader names the driver in its message, and a library that opens it itself may do so as it ends.
    const std::string message =
        step.has("missing") ? step["missing"] : step.outcome.last_output(probe_lines_shown);
    return contains(message, native_platform().driver_library);
}

bool means_no_device(const StepReport& listing) {
    const std::optional<uint64_t> status = failed_status(listing);
    const bool lacks_glibc = listing.outcome.status == status_not_started;
    const bool lacks_driver = listing.has("missing") || status == cuda_status_stub_library;
    const bool driver_answered = listing.succeeded() || status == cuda_status_no_device;
    if (!lacks_glibc && !lacks_driver && !driver_answered) {
        return false;
    }
    return !listing.has("device") && !host_has_nvidia_device();
}

} // namespace envpack
