#pragma once

#include "host/host.hpp"
#include "selfcheck/environment.hpp"
#include "selfcheck/result.hpp"

namespace envpack {

/// What the checks of the driver found, for those that follow.
struct Devices {
    std::vector<Gpu> gpus; ///< none unless they all work
    bool absent = false;   ///< the host has none
    bool required = false;

    /// The result of a check that needs a device, when `gpus` is empty.
    CheckResult unavailable(std::string name) const;
};

/// The driver, and a kernel on every GPU. Where there is none they are skipped, and never passed.
Devices check_driver(const Environment& environment, const CheckOptions& options, CheckResults& results);

/// Those of cuBLAS, cuDNN and NCCL that the environment has: that each loads, and then that it computes.
void check_gpu_libraries(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         CheckResults& results);

} // namespace envpack
