#pragma once

#include "package/layer.hpp"
#include "resolve/sources.hpp"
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

/// Resolves the manifest's pip packages with uv. What conda provides is taken as it is, and is not in the
/// result. A conflict is an `Error` with `Exit::usage`.
std::vector<PipPin> solve_pip(const Manifest& manifest, Sources& sources, const Cache& cache,
                              const PipProblem& problem);

} // namespace envpack
