#pragma once

#include "base/temp_program.hpp"
#include "host/step.hpp"

namespace envpack {

/// Runs the embedded probe (src/host/probe/).
class GpuProbe {
public:
    /// With no activation, it runs in the caller's own environment.
    explicit GpuProbe(const Activation* activation);
    StepReport run(Strings arguments, std::chrono::seconds timeout) const;

private:
    const Activation* m_activation;
    TempProgram m_program;
};

struct Diagnosis {
    std::string cause;
    std::string hint;
};

/// Why a step of the probe failed.
Diagnosis diagnose(const StepReport& step);

/// Whether a step of the probe failed because a library could not load NVIDIA's driver.
bool probe_lacks_driver(const StepReport& step);

/// Whether a failed "devices" step is what a login node gives: no driver, a stub or no device, and no GPU
/// that the kernel knows of.
bool means_no_device(const StepReport& listing);

} // namespace envpack
