#pragma once

#include <string>
#include <string_view>

/// Which NVIDIA driver goes with which CUDA, from the toolkit's release notes.
namespace envpack {

/// The highest CUDA that `driver` runs, as nvidia-smi shows it.
std::string cuda_of_driver(std::string_view driver);

} // namespace envpack
