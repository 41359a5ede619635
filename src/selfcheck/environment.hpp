#pragma once

#include "activate/activation.hpp"
#include "bundle/index.hpp"

#include <chrono>

/// What every check is given.
namespace envpack {

/// An environment on the disk, and what it is meant to do.
struct Environment {
    Activation activation;
    std::string python; ///< its full path; empty if there is none
    Checks checks;
};

struct CheckOptions {
    bool require_gpu = false;
    std::chrono::seconds timeout{300};       ///< for each step; a first import from NFS can take minutes
    std::chrono::seconds driver_timeout{45}; ///< for those that use only the driver
};

} // namespace envpack
