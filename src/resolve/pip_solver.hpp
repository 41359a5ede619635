#pragma once

#include "resolve/pip_failure.hpp"
#include "resolve/pip_problem.hpp"
#include "resolve/sources.hpp"

namespace envpack {

/// Resolves the manifest's pip packages with uv. What conda provides is taken as it is, and is not in the
/// result. Throws `PipFailure` if uv reached the indexes and still failed.
std::vector<PipPin> solve_pip(const Manifest& manifest, Sources& sources, const Cache& cache,
                              const PipProblem& problem);

} // namespace envpack
