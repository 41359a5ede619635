#pragma once

#include "resolve/conda_solver.hpp"
#include "resolve/pip_problem.hpp"

/// The Python distributions that conda packages install, where the pip side wants them too.
namespace envpack {

/// Sorted by name. Only the packages' files tell, so they are downloaded.
std::vector<CondaDistribution> distributions_in(const std::vector<CondaPin>& pins, BuildContext& context);

/// The pins that `specs` would need if Python did not depend on pip, sorted by name.
std::vector<CondaPin> without_implied_pip(const std::vector<CondaPin>& pins,
                                          const std::vector<MatchSpec>& specs);

/// As a constraint for pip, the versions of the distribution that the other conda packages accept.
std::string range_for_dependents(const CondaDistribution& provided, const std::vector<CondaPin>& pins);

/// Changes a conda solution, one package at a time, so that the pip side gets the version that it wants of a
/// distribution which conda only brought along.
class CondaConcessions {
public:
    CondaConcessions(CondaSolver& solver, std::vector<MatchSpec> specs)
        : m_solver(&solver), m_request{.specs = std::move(specs)} {}

    enum class Source { conda, conda_or_wheel, wheel };
    enum class Downgrades { refused, allowed }; ///< of the conda packages that were asked for

    /// Gives `pins` that version from a channel, or takes the package out so that a wheel can have its place.
    /// Returns false, and changes nothing, if the other conda packages cannot do with that version.
    bool give_way(std::vector<CondaPin>& pins, const std::string& package, const std::string& version,
                  Source source, Downgrades downgrades);

private:
    bool try_request(std::vector<CondaPin>& pins, CondaRequest request, Downgrades downgrades);

    CondaSolver* m_solver;
    CondaRequest m_request;
    Strings m_dropped; ///< those that only Python's pip needed
};

} // namespace envpack
