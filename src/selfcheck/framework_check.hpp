#pragma once

#include "known/frameworks.hpp"
#include "selfcheck/gpu_check.hpp"

namespace envpack {

/// For each framework: a forward and backward pass on the CPU, the same on each GPU with the results
/// compared, and its own check of several GPUs if it has one. Then all of them in one process.
void check_frameworks(const Environment& environment, const CheckOptions& options, const Devices& devices,
                      const std::vector<const Framework*>& present, CheckResults& results);

} // namespace envpack
