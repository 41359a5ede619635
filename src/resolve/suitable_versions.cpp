#include "resolve/suitable_versions.hpp"

#include "base/report.hpp"
#include "known/cuda_builds.hpp"
#include "known/frameworks.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string newest_that_suit(const Strings& specs) {
    return fmt::format("the newest that suits this server is {}", join_some(specs, 6));
}

/// Solves for `requirements` with no versions, and returns those that then differ from `pins`. None if that
/// does not suit the server either.
Strings loosened_pins(BuildContext& context, PipProblem problem, std::vector<Requirement> requirements,
                      const std::vector<PipPin>& pins) {
    for (Requirement& requirement : requirements) {
        requirement = {.name = requirement.name,
                       .extras = requirement.extras,
                       .marker = requirement.marker,
                       .location = requirement.location};
    }
    Manifest loose = context.manifest;
    loose.from.reset();
    loose.pip.packages = requirements;
    loose.pip.constraints.clear();
    loose.pip.overrides.clear();
    std::erase(loose.pip.flags, "--no-deps");
    problem.preferred = pins;
    Strings changed;
    try {
        PipSolver solver(loose, context.sources(), context.cache, std::move(problem));
        const PipAnswer answer = solver.solve({});
        if (!refusals_among(solver.misfits_of(answer)).empty()) {
            return {};
        }
        for (const Requirement& requirement : requirements) {
            const Candidate* now = answer.find(requirement.name);
            const PipPin* former = find_pin(pins, requirement.name);
            if (now != nullptr && former != nullptr && now->version != former->version) {
                add_unique(changed, fmt::format("{}=={}", now->name, now->version));
            }
        }
    } catch (const Error& error) { // the refusal matters more than this hint
        report::detail(error.what());
    }
    return changed;
}

/// The builds of the package that are not on the usual index, or that have another name.
Strings other_builds(const std::string& package, const DriverInUse& driver) {
    Strings lines;
    const std::string_view major = before(driver.cuda, ".");
    for (const MakersIndex& index : makers_indexes()) {
        const bool may_run = driver.cuda.empty() || compare_versions(before(index.cuda, "."), major) <= 0;
        if (index.package == package && may_run) {
            lines.push_back(
                fmt::format("its makers have builds for CUDA {}: add {{mirrors: [{}], packages: [{}]}} to "
                            "pip.extra_indexes, as `envpack init` does where they suit",
                            index.cuda, index.url, join(index.packages, ", ")));
        }
    }
    for (const Framework& framework : frameworks()) {
        const std::vector<CudaRelease> releases = framework.cuda_backend.value_or(CudaBackend()).releases;
        const auto for_driver = std::ranges::find(releases, major, &CudaRelease::cuda);
        if (std::ranges::count(releases, package, &CudaRelease::package) > 0 &&
            for_driver != releases.end()) {
            lines.push_back("ask for " + for_driver->with_cuda);
        }
    }
    return lines;
}

} // namespace

Strings pip_remedies(BuildContext& context, const PipProblem& problem, const std::vector<PipPin>& pins,
                     const std::string& misfit) {
    const Manifest& manifest = context.manifest;
    Strings changed;
    if (!manifest.has_foreign_lock()) {
        changed = loosened_pins(context, problem, manifest.pip.packages, pins);
    }
    if (changed.empty()) {
        changed = loosened_pins(context, problem, {{.name = misfit}}, pins);
    }
    Strings lines = other_builds(misfit, problem.driver);
    if (!changed.empty()) {
        lines.insert(lines.begin(), newest_that_suit(changed));
    } else if (std::ranges::count(frameworks(), misfit, &Framework::gpu_package) > 0) {
        lines.insert(lines.begin(), fmt::format("envpack found no {} for Python {} that suits this server; "
                                                "older releases are for older versions of Python",
                                                misfit, major_minor(problem.target.python)));
    }
    return lines;
}

Strings conda_remedies(const Manifest& manifest, CondaSolver& solver, const std::vector<CondaPin>& pins) {
    CondaRequest request{.specs = manifest.conda_packages, .preferred = pins};
    for (MatchSpec& spec : request.specs) {
        const Strings fields = words(spec.rest, "= ");
        const bool chooses_variant = fields.size() == 2 && contains(fields[1], "*");
        if (spec.name != "python") {
            spec.rest = chooses_variant ? "=*=" + fields[1] : "";
        }
    }
    const std::optional<std::vector<CondaPin>> solution = solver.try_solve(request).solution;
    if (!solution || !conda_misfits(manifest, *solution).empty()) {
        return {};
    }
    Strings changed;
    for (const MatchSpec& spec : manifest.conda_packages) {
        const CondaPin* now = find_pin(*solution, spec.name);
        const CondaPin* former = find_pin(pins, spec.name);
        if (now != nullptr && former != nullptr && now->file != former->file) {
            changed.push_back(fmt::format("{}={}={}", now->name, now->version, now->build));
        }
    }
    return changed.empty() ? Strings() : Strings{newest_that_suit(changed)};
}

} // namespace envpack
