#include "known/cuda_errors.hpp"

#include "base/text.hpp"

#include <array>

namespace envpack {
namespace {

constexpr std::string_view update_driver =
    "update the driver, or build again with target.host set, for an older CUDA";
constexpr std::string_view use_other_build =
    "use a build for this GPU's compute capability; with target.host set, `envpack build` names one";

constexpr auto cuda_errors = std::to_array<CudaError>({
    {.status = 2,
     .meaning = "out of memory",
     .phrase = "out of memory",
     .hint = "another job may hold the GPU; choose a free one with CUDA_VISIBLE_DEVICES"},
    {.status = cuda_status_stub_library,
     .meaning = "libcuda is a stub library, not the driver",
     .phrase = "stub library",
     .hint = "remove the stubs/ folder from LD_LIBRARY_PATH"},
    {.status = 35,
     .meaning = "the driver version is insufficient for this CUDA: the driver is too old",
     .phrase = "driver version is insufficient",
     .hint = update_driver},
    {.status = 46,
     .meaning = "the device is busy or unavailable",
     .phrase = "busy or unavailable",
     .hint = "it may be in exclusive mode, and held by another process"},
    {.status = cuda_status_no_device,
     .meaning = "no CUDA-capable device is visible",
     .phrase = "no CUDA-capable device",
     .hint = "check that the nvidia module is loaded, and that the job or container was given a GPU"},
    {.status = 209,
     .meaning = "there is no kernel image for this GPU",
     .phrase = "no kernel image",
     .hint = use_other_build},
    {.status = 214,
     .meaning = "an uncorrectable ECC error",
     .phrase = "uncorrectable ECC",
     .hint = "the GPU's memory is faulty: see `nvidia-smi -q -d ECC`"},
    {.status = 221,
     .meaning = "the driver's PTX JIT compiler is missing",
     .phrase = "PTX JIT compiler",
     .hint = "repair the driver, or the container's mount of libnvidia-ptxjitcompiler.so.1"},
    {.status = 222,
     .meaning = "the PTX is from an unsupported toolchain: the driver is too old",
     .phrase = "unsupported toolchain",
     .hint = update_driver},
    {.status = 802,
     .meaning = "the system is not yet initialized",
     .phrase = "not yet initialized",
     .hint = "start nvidia-fabricmanager, in the driver's own version"},
    {.status = 803,
     .meaning = "the kernel's driver and libcuda mismatch",
     .phrase = "unsupported display driver",
     .hint = "reboot after a driver upgrade, or remove a stray libcuda from LD_LIBRARY_PATH"},
    {.status = 804,
     .meaning = "forward compatibility does not work on this GPU: libcuda and the kernel's driver mismatch",
     .phrase = "orward compatibility", // with a capital F or a small one
     .hint = "remove the compat/ folder from LD_LIBRARY_PATH, or reboot after a driver upgrade"},
    {.status = 999,
     .meaning = "an unknown error",
     .phrase = "CUDA unknown error",
     .hint = "look for Xid lines in `dmesg`; reloading nvidia_uvm often helps after a suspend"},
});

/// A problem that a framework notices by itself, and reports in its own words.
struct FrameworkError {
    std::string_view phrase;
    std::string_view hint;
};

constexpr auto framework_errors = std::to_array<FrameworkError>({
    {.phrase = "driver on your system is too old", .hint = update_driver},
    {.phrase = "Mismatched GPU Architecture", .hint = use_other_build},
});

} // namespace

const CudaError* find_cuda_error(uint64_t status) {
    for (const CudaError& error : cuda_errors) {
        if (error.status == status) {
            return &error;
        }
    }
    return nullptr;
}

std::string_view remedy_for_cuda_message(std::string_view message) {
    for (const CudaError& error : cuda_errors) {
        if (contains(message, error.phrase)) {
            return error.hint;
        }
    }
    for (const FrameworkError& error : framework_errors) {
        if (contains(message, error.phrase)) {
            return error.hint;
        }
    }
    return {};
}

} // namespace envpack
