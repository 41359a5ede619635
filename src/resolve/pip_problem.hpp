#pragma once

#include "package/layer.hpp"
#include "resolve/lock.hpp"
#include "resolve/wheel_tags.hpp"

namespace envpack {

/// A Python distribution that a conda package installs.
struct CondaDistribution {
    Distribution distribution;
    std::string package; ///< the conda package's name
};

/// What a pip solve depends on, beside the manifest.
struct PipProblem {
    WheelTarget target;
    std::string interpreter; ///< runs sdists' build code; empty for any that uv finds
    std::vector<CondaDistribution> provided;
    Strings extra_packages;        ///< to resolve along with the manifest's
    std::vector<PipPin> preferred; ///< earlier pins, which are kept where they still fit
};

} // namespace envpack
