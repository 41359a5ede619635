#pragma once

#include "base/text.hpp"
#include "platform/platform.hpp"

namespace envpack {

/// The names of a server's own libraries and programs, sorted.
struct Inventory {
    Strings libraries;
    Strings programs;

    /// `name` is a file's, or else one without ".so", such as "libzbar", which stands for any version.
    bool has_library(std::string_view name) const;
    bool has_program(std::string_view name) const { return has(programs, name); }
};

/// The server that a bundle is made for. It decides the solve; the build machine never does.
struct Target {
    std::string subdir = platforms().front().subdir;
    std::string glibc = "2.28"; ///< empty for Windows
    std::string driver;         ///< empty: new enough
    std::string driver_cuda;    ///< the highest CUDA that the driver runs; empty: new enough
    Strings gpus;               ///< compute capabilities
    Strings cpu_features;       ///< none: all that are needed
    /// Known only from a host file. No lock or bundle holds it.
    std::optional<Inventory> inventory = {};

    /// The row for `subdir`. A later release's bundle may name one that is unknown here: it is then read as
    /// the default one, and `install` refuses it.
    const Platform& platform() const;
    void set_platform(const Platform& platform);
    bool is_native() const { return subdir == native_platform().subdir; }
    const Layout& layout() const { return platform().layout; }
    bool has_gpu() const { return !driver.empty() || !driver_cuda.empty() || !gpus.empty(); }
    /// The highest of the platform's `cpu_levels` that the CPU is known to reach.
    const std::string& cpu_level() const;
    /// For messages only, so its wording may change.
    std::string describe() const;
};

} // namespace envpack
