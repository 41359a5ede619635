#pragma once

#include "base/text.hpp"

namespace envpack {

constexpr std::string_view supported_platform = "linux-64";

/// The server that a bundle is made for. It decides the solve; the build machine never does.
struct Target {
    std::string platform{supported_platform};
    std::string glibc = "2.28";
    std::string driver;      ///< empty: new enough
    std::string driver_cuda; ///< the highest CUDA that the driver runs; empty: new enough
    Strings gpus;            ///< compute capabilities
    Strings cpu_features;    ///< none: all that are needed

    bool has_gpu() const { return !driver.empty() || !driver_cuda.empty() || !gpus.empty(); }
    /// "linux-64, glibc 2.17, driver 440.33 (CUDA 10.2), GPUs 7.5"
    std::string describe() const;
};

} // namespace envpack
