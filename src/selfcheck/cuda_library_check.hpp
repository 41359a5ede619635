#pragma once

#include "selfcheck/gpu_check.hpp"

namespace envpack {

/// Checks those of `checked_cuda_libraries` that the environment has: that each loads, and then that it
/// computes.
void check_gpu_libraries(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         CheckResults& results);

} // namespace envpack
