#pragma once

#include "resolve/conda_solver.hpp"
#include "resolve/pip_solver.hpp"

/// What to ask for, in place of pins that the server cannot run. Each gives lines of a hint.
namespace envpack {

/// `misfit` is the pip package that is refused.
Strings pip_remedies(BuildContext& context, const PipProblem& problem, const std::vector<PipPin>& pins,
                     const std::string& misfit);

Strings conda_remedies(const Manifest& manifest, CondaSolver& solver, const std::vector<CondaPin>& pins);

} // namespace envpack
