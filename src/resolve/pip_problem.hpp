#pragma once

#include "package/layer.hpp"
#include "resolve/lock.hpp"
#include "resolve/wheel_tags.hpp"

namespace envpack {

/// A Python distribution that a conda package installs.
struct CondaDistribution {
    Distribution distribution;
    std::string package;
};

struct PipProblem {
    WheelTarget target;
    std::string interpreter; ///< runs sdists' build code; empty for any that uv finds
    std::vector<CondaDistribution> provided;
    Strings extra_packages; ///< beside the manifest's
    std::vector<PipPin> preferred;
};

} // namespace envpack
