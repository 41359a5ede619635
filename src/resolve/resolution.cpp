#include "resolve/resolution.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "known/packages.hpp"
#include "resolve/conda_solver.hpp"
#include "resolve/lock_inputs.hpp"
#include "resolve/pinned_layers.hpp"
#include "resolve/pip_solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool can_keep_conda_pins(const Lock& old, const LockInputs& inputs, const Manifest& manifest) {
    const auto is_unchanged = [&](InputKind kind) {
        return old.inputs.lines_of(kind) == inputs.lines_of(kind);
    };
    // After `hand_over_to_pip`, the conda pins are only a part of micromamba's solution.
    const bool was_handed_over = find_pin(old.pip, "pip") != nullptr;
    return is_unchanged(InputKind::conda) && is_unchanged(InputKind::target) && !was_handed_over &&
           pins_all_conda_packages(old, manifest);
}

void lock_conda(BuildContext& context, const Lock& old, Lock& lock) {
    if (can_keep_conda_pins(old, lock.inputs, context.manifest)) {
        lock.conda = old.conda;
    } else {
        lock.conda = solve_conda(context.manifest, context.sources(), context.cache, old.conda);
    }
}

bool may_install_distributions(const CondaPin& pin) {
    const Strings dependencies = pin.dependency_names();
    return pin.name == "python" || has(dependencies, "python") || has(dependencies, "python_abi");
}

bool has_name_and_version(const Distribution& distribution) {
    const bool version_starts_with_digit = distribution.version.find_first_of("0123456789") == 0;
    return !distribution.name.empty() && version_starts_with_digit;
}

/// The Python distributions that these conda packages install, sorted by name. Only the packages' files tell,
/// so they are downloaded.
std::vector<CondaDistribution> distributions_in(const std::vector<CondaPin>& pins, BuildContext& context) {
    PinnedLayers layers(context);
    std::vector<const CondaPin*> python_pins;
    for (const CondaPin& pin : pins) {
        if (may_install_distributions(pin)) {
            python_pins.push_back(&pin);
            layers.add(pin);
        }
    }
    layers.make();

    std::map<std::string, CondaDistribution> by_name;
    for (const CondaPin* pin : python_pins) {
        for (const Distribution& distribution : layers.of(*pin)->facts.distributions) {
            if (has_name_and_version(distribution)) {
                by_name[distribution.name] = {.distribution = distribution, .package = pin->name};
            }
        }
    }
    std::vector<CondaDistribution> provided;
    for (auto& [name, distribution] : by_name) {
        provided.push_back(std::move(distribution));
    }
    return provided;
}

/// The pins that the manifest would need if Python did not depend on pip, sorted by name.
std::vector<CondaPin> without_implied_pip(const std::vector<CondaPin>& pins, const Manifest& manifest) {
    Strings roots;
    for (const MatchSpec& spec : manifest.conda_packages) {
        roots.push_back(spec.name);
    }
    const std::string_view left_out = has(roots, "pip") ? "" : "pip";
    std::vector<CondaPin> needed;
    for (const CondaPin* pin : closure(pins, roots, left_out)) {
        needed.push_back(*pin);
    }
    std::sort(needed.begin(), needed.end(), pin_name_less);
    return needed;
}

/// Lets uv choose the versions of the distributions whose conda package is not among `conda_pins`.
void hand_over_to_pip(PipProblem& problem, const std::vector<CondaPin>& conda_pins) {
    std::vector<CondaDistribution> still_provided;
    for (CondaDistribution& provided : problem.provided) {
        if (find_pin(conda_pins, provided.package) != nullptr) {
            still_provided.push_back(std::move(provided));
        } else {
            problem.extra_packages.push_back(provided.distribution.name);
        }
    }
    problem.provided = std::move(still_provided);
}

WheelTarget wheel_target_for(const CondaPin& python, const Target& target) {
    return {.python = python.version,
            .free_threaded = python.build.ends_with('t'), // as in "h1234567_0_cp313t"
            .glibc = target.glibc,
            .machine = target.platform().machine};
}

void lock_pip(BuildContext& context, const PythonProvider& provide_python, const Lock& old, Lock& lock) {
    const Manifest& manifest = context.manifest;
    PipProblem problem;
    problem.target = wheel_target_for(*find_pin(lock.conda, "python"), manifest.target);
    problem.provided = distributions_in(lock.conda, context);
    problem.interpreter = provide_python(lock.conda);
    problem.preferred = old.pip;

    report::step("Resolving the pip packages for Python " + problem.target.python);
    try {
        lock.pip = solve_pip(manifest, context.sources(), context.cache, problem);
    } catch (const PipFailure& failure) {
        // A frozen list often pins other versions of pip or setuptools than those that came with Python. If
        // nothing else needs conda's, they are taken from the index instead.
        if (std::ranges::none_of(failure.conda_packages(), comes_with_python)) {
            throw;
        }
        lock.conda = without_implied_pip(lock.conda, manifest);
        hand_over_to_pip(problem, lock.conda);
        if (problem.extra_packages.empty()) {
            throw;
        }
        lock.pip = solve_pip(manifest, context.sources(), context.cache, problem);
    }
}

/// Downloads the archive, to learn its hash and size.
Artifact pin_archive(const ArchiveSpec& archive, BuildContext& context) {
    Sources& sources = context.sources();
    const std::string& location = archive.locations.back();
    Artifact pin{.name = archive.name, .file = url::file_name(location), .url = sources.hint_for(location)};

    Download download = sources.download_for(pin);
    download.sha256 = archive.sha256;
    download.mismatch_hint = "check the sha256 in the manifest against the publisher's";
    pin.sha256 = sources.downloader().fetch_all({download}, /*jobs=*/1).front();
    pin.size = fs::status(context.cache.download(pin.sha256)).size;
    return pin;
}

void lock_archives(BuildContext& context, const Lock& old, Lock& lock) {
    for (const ArchiveSpec& archive : context.manifest.archives) {
        const Artifact* old_pin = find_pin(old.archives, archive.name);
        if (old_pin != nullptr && still_fits(*old_pin, archive)) {
            lock.archives.push_back(*old_pin);
        } else {
            lock.archives.push_back(pin_archive(archive, context));
        }
    }
    std::sort(lock.archives.begin(), lock.archives.end(), pin_name_less);
}

} // namespace

Lock resolve_manifest(BuildContext& context, const PythonProvider& provide_python, const Lock& old,
                      const LockInputs& inputs) {
    Lock lock{.inputs = inputs};
    if (!context.manifest.conda_packages.empty()) {
        lock_conda(context, old, lock);
    }
    if (!context.manifest.pip.packages.empty()) {
        lock_pip(context, provide_python, old, lock);
    }
    lock_archives(context, old, lock);
    return lock;
}

} // namespace envpack
