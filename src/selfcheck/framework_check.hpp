#pragma once

#include "selfcheck/gpu_check.hpp"

namespace envpack {

/// For "torch" and "paddle": a forward and backward pass on the CPU, the same on each GPU with the results
/// compared, Paddle's own check of several GPUs, and both in one process.
void check_frameworks(const Environment& environment, const CheckOptions& options, const Devices& devices,
                      const Strings& frameworks, CheckResults& results);

} // namespace envpack
