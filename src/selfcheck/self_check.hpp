#pragma once

#include "bundle/index.hpp"
#include "selfcheck/result.hpp"

#include <chrono>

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

/// Runs each step in a child process. Changes nothing in the environment.
CheckResults self_check(const Environment& environment, const CheckOptions& options);

} // namespace envpack
