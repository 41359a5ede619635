#pragma once

#include "manifest/manifest.hpp"
#include "resolve/pip_problem.hpp"

namespace envpack {

/// What people get wrong when they ask for packages, and what would settle it.

/// micromamba's explanation, less its deeper branches if it would not fit on a screen.
std::string short_conda_conflict(const std::string& explanation);
std::string conda_conflict_hint(const Manifest& manifest, const std::string& explanation);

/// From uv's own explanation.
Error explain_pip_failure(const Manifest& manifest, const PipProblem& problem, const std::string& output);

/// Warns of a solution that is not what its author is likely to have meant.
void review_solution(const Manifest& manifest, const Lock& lock);

} // namespace envpack
