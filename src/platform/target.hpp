#pragma once

#include "base/text.hpp"
#include "platform/platform.hpp"

namespace envpack {

/// The server that a bundle is made for. It decides the solve; the build machine never does.
struct Target {
    std::string subdir = platforms().front().subdir;
    std::string glibc = "2.28";
    std::string driver;      ///< empty: new enough
    std::string driver_cuda; ///< the highest CUDA that the driver runs; empty: new enough
    Strings gpus;            ///< compute capabilities
    Strings cpu_features;    ///< none: all that are needed

    /// The row for `subdir`. A later release's bundle may name one that is unknown here: it is then read as
    /// the default one, and `install` refuses it.
    const Platform& platform() const;
    const Layout& layout() const { return platform().layout; }
    bool has_gpu() const { return !driver.empty() || !driver_cuda.empty() || !gpus.empty(); }
    /// For messages only, so its wording may change.
    std::string describe() const;
};

} // namespace envpack
