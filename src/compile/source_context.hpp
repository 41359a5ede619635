#pragma once

#include "compile/build_python.hpp"
#include "compile/locked_environment.hpp"
#include "compile/wheel_cache.hpp"
#include "resolve/conda_solver.hpp"

namespace envpack {

/// A source's own build code has failed.
class BuildFailed : public Error {
public:
    using Error::Error;
};

/// What the builds of one lock's sources share.
struct SourceContext {
    BuildContext& build;
    const Lock& lock;
    BuildPython& python;
    LockedEnvironment environment;
    CondaSolver solver;
    /// Builds another source, or finds its wheel in the cache.
    std::function<BuiltWheel(const PipPin&)> wheel_of;
    /// Set for another platform, for which nothing is compiled. It gives the refusal of a source that needs
    /// that.
    std::function<Error(const PipPin&)> cannot_compile = {};
    /// Those that are being built, each for the sake of the one before it.
    std::vector<Digest> under_way = {};
    /// The sources that have failed since the first of those began, by their hash.
    std::map<std::string, BuildFailed> failures = {};
    /// The toolchains that were solved, by what they were solved for.
    std::map<std::string, std::vector<CondaPin>> toolchains = {};

    /// The lock's sources, but for those under way.
    std::vector<const PipPin*> other_sources() const;
    /// The wheels of those of them that have one of `names`. One that does not build is left out.
    std::vector<PipPin> wheels_of_sources(const Strings& names) const;
};

} // namespace envpack
