#pragma once

#include "base/text.hpp"

/// Which NVIDIA driver, CUDA and GPU go together, from the toolkit's release notes and the PTX manual.
namespace envpack {

/// The highest CUDA that `driver` runs, as far as release 0.1.0 knew. Locks hold this, so it must not change.
std::string cuda_of_driver(std::string_view driver);
/// The same, with the branches that have become known since.
std::string newest_cuda_of_driver(std::string_view driver);
/// Whether its branch is newer than all that envpack knows, so that it may run a later CUDA than those two
/// say.
bool is_unknown_driver(std::string_view driver);
/// The branch of the first driver that has all of this CUDA, such as "550" for 12.4. Empty if it is unknown.
std::string branch_of_cuda(std::string_view cuda);

/// Whether every driver of this CUDA's major version runs its cubins, which holds from 11 on.
bool has_minor_version_compatibility(std::string_view cuda);

/// The oldest driver that runs cubins of this CUDA. From 11 on, that is the first of its major version.
/// Empty for a CUDA that is newer than all that envpack knows.
std::string oldest_driver_for(std::string_view cuda);

/// The first CUDA whose driver compiles this version of PTX.
std::string cuda_of_ptx(std::string_view isa);

/// The first major version of CUDA that compiles for an architecture such as 90, or with `is_specific` for
/// 90a. Empty if CUDA 10 does.
std::string_view first_cuda_with(uint64_t architecture, bool is_specific);

/// From some version on, a library calls a function that the first drivers of its CUDA's major version lack.
struct DriverCall {
    std::string_view package; ///< on conda-forge
    std::string_view from_version;
    std::string_view function;
    std::string_view driver_cuda; ///< the first that has the function
};
/// NCCL makes a memory pool for every communicator, in `commAlloc`, and gives up if that fails.
constexpr DriverCall nccl_memory_pool{
    .package = "nccl", .from_version = "2.23", .function = "cudaMemPoolCreate", .driver_cuda = "11.2"};

/// Whether this CUDA has dropped GPUs of that compute capability.
bool has_dropped(std::string_view cuda, std::string_view capability);

/// The versions that build for a compute capability: "CUDA 11.8 or later", "CUDA 12.9 or older".
std::string cuda_range_for(std::string_view capability);

/// The first CUDA whose driver knows GPUs of this compute capability. Empty if every driver in use does.
std::string first_cuda_for(std::string_view capability);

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
