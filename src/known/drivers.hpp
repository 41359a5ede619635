#pragma once

#include <string>
#include <string_view>

/// Which NVIDIA driver, CUDA and GPU go together, from the toolkit's release notes and the PTX manual.
namespace envpack {

/// The highest CUDA that `driver` runs, as nvidia-smi shows it.
std::string cuda_of_driver(std::string_view driver);

/// The oldest driver that runs cubins of this CUDA. From 11 on, that is the first of its major version.
std::string oldest_driver_for(std::string_view cuda);

/// The first CUDA whose driver compiles this version of PTX.
std::string cuda_of_ptx(std::string_view isa);

/// Whether this CUDA has dropped GPUs of that compute capability.
bool has_dropped(std::string_view cuda, std::string_view capability);

/// The versions that build for a compute capability: "CUDA 11.8 or later", "CUDA 9.0 to 12.9".
std::string cuda_range_for(std::string_view capability);

} // namespace envpack
