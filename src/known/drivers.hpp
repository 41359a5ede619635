#pragma once

#include "base/text.hpp"

/// Which NVIDIA driver, CUDA and GPU go together, from the toolkit's release notes and the PTX manual.
namespace envpack {

/// The highest CUDA that `driver` runs, as nvidia-smi shows it.
std::string cuda_of_driver(std::string_view driver);

/// Whether every driver of this CUDA's major version runs its cubins, which holds from 11 on.
bool has_minor_version_compatibility(std::string_view cuda);

/// The oldest driver that runs cubins of this CUDA. From 11 on, that is the first of its major version.
std::string oldest_driver_for(std::string_view cuda);

/// The first CUDA whose driver compiles this version of PTX.
std::string cuda_of_ptx(std::string_view isa);

/// Whether this CUDA has dropped GPUs of that compute capability.
bool has_dropped(std::string_view cuda, std::string_view capability);

/// The versions that build for a compute capability: "CUDA 11.8 or later", "CUDA 12.9 or older".
std::string cuda_range_for(std::string_view capability);

/// Whether a driver for this CUDA may be given GPU code from `nvcc --compress-mode`, and fail to unpack it.
bool may_not_unpack_gpu_code(std::string_view driver_cuda);
constexpr std::string_view compressed_gpu_code_remedy =
    "update the driver to 550 or later, or choose a build for CUDA 12.1";

constexpr std::string_view first_mixed_precision_capability = "7.0";
/// The number formats below float32 that GPUs of this compute capability train in, such as "bf16".
Strings mixed_precisions_of(std::string_view capability);

/// Those of NVIDIA's desktop and data-centre GPUs, lowest first.
Strings compute_capabilities();

} // namespace envpack
