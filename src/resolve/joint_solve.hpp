#pragma once

#include "resolve/conda_distributions.hpp"
#include "resolve/pip_solver.hpp"

namespace envpack {

/// Resolves the pip packages on top of a conda solution. A distribution that conda installs is not installed
/// again. If the manifest asked conda for it, the wheels must do with that version. If it only came along, it
/// gives way wherever it would hold a wheel back.
class JointSolve {
public:
    /// `base` has all of a problem but what conda provides. `conda` may change.
    JointSolve(BuildContext& context, CondaSolver& conda_solver, PipProblem base,
               std::vector<CondaPin>& conda)
        : m_context(context), m_concessions(conda_solver, context.manifest.conda_packages),
          m_base(std::move(base)), m_conda(conda) {}

    /// `old_conda` are the pins of the lock that was there, which stay as long as they fit.
    PipAnswer solve(const std::vector<CondaPin>& old_conda);
    /// The one that gave the answer.
    PipSolver& pip_solver() { return *m_solver; }

private:
    /// A run that may fail, where another may still succeed.
    struct Attempt {
        std::optional<PipAnswer> answer;
        std::optional<PipFailure> failure;
    };

    PipAnswer solve_in_rounds(const std::vector<CondaPin>& old_conda);
    /// Makes the solver for today's conda pins, and returns the distributions that only came along.
    Strings start_round(const std::vector<CondaPin>& old_conda);
    Attempt attempt(const Strings& open);
    /// Returns whether pip, and all that only it needs, now come from the index.
    bool hand_over_pip(const PipFailure& failure);
    /// Whether conda's version holds back the wheel of that very distribution.
    bool wants_own_version(const Candidate& candidate, const CondaDistribution& provided) const;
    /// Those of conda's distributions that stand in the way of `free`, which could choose any version of
    /// them.
    Strings blockers(const PipAnswer& free, const Attempt& strict);
    /// Both return whether another round may give a better answer.
    bool make_way(const PipAnswer& free, const Attempt& strict);
    bool settle(const Strings& blocking, const PipAnswer& free, CondaConcessions::Downgrades downgrades);
    /// Adds to the answer what conda has cost it.
    PipAnswer explained(PipAnswer answer) const;

    BuildContext& m_context;
    CondaConcessions m_concessions;
    PipProblem m_base;
    std::vector<CondaPin>& m_conda;
    std::optional<PipSolver> m_solver;
    std::optional<PipAnswer> m_first_free;            ///< what uv alone would take
    std::map<std::string, std::string> m_constraints; ///< by distribution
    Strings m_conceded;                               ///< the distributions that conda has given up
    Strings m_unmoved; ///< the ranges within which other conda packages keep some
};

} // namespace envpack
