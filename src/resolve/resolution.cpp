#include "resolve/resolution.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "fetch/url.hpp"
#include "package/metadata.hpp"
#include "resolve/builder_python.hpp"
#include "resolve/data_pins.hpp"
#include "resolve/foreign_pins.hpp"
#include "resolve/joint_solve.hpp"
#include "resolve/lock_inputs.hpp"
#include "resolve/suitable_versions.hpp"
#include "resolve/uv_export.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// False where a wheel has taken a conda package's place, which leaves only a part of micromamba's solution.
bool is_whole_conda_solution(const Lock& lock) {
    for (const CondaPin& pin : lock.conda) {
        for (const auto& name : pin.dependency_names()) {
            const bool is_pretended = name.starts_with("__") || name == "pip";
            if (!is_pretended && find_pin(lock.conda, name) == nullptr) {
                return false;
            }
        }
    }
    return find_pin(lock.pip, "pip") == nullptr;
}

bool can_keep_conda_pins(const Lock& old, const LockInputs& inputs, const Manifest& manifest) {
    const auto is_unchanged = [&](InputKind kind) {
        return old.inputs.lines_of(kind) == inputs.lines_of(kind);
    };
    return is_unchanged(InputKind::conda) && is_unchanged(InputKind::target) &&
           is_unchanged(InputKind::from) && is_whole_conda_solution(old) &&
           pins_all_conda_packages(old, manifest) && suit_cpu(old.conda, manifest.target);
}

void report_replacements(const std::vector<CondaPin>& first_conda, const Lock& lock) {
    for (const CondaPin& pin : first_conda) {
        const PipPin* wheel = find_pin(lock.pip, normal_name(pin.name));
        if (wheel != nullptr && find_pin(lock.conda, pin.name) == nullptr) {
            report::step(fmt::format("The wheel of {} takes the place of conda's {} {}", wheel->name,
                                     pin.name, pin.version));
        }
    }
}

/// `find_remedies` is asked only if the command is going to fail.
void enforce_fit(const std::vector<Misfit>& misfits, const Manifest& manifest, const AllowedRules& allowed,
                 const std::function<Strings(const Misfit&)>& find_remedies) {
    Findings refusals = refusals_among(misfits);
    const auto first = std::ranges::find_if(misfits, [&](const Misfit& misfit) {
        return misfit.finding.severity == Severity::refusal && !allowed.contains(misfit.finding.rule);
    });
    if (first != misfits.end()) {
        Finding& refusal = *std::ranges::find(refusals, first->finding.rule, &Finding::rule);
        Strings lines = find_remedies(*first);
        lines.push_back(refusal.hint);
        refusal.hint = join(lines, "\n");
    }
    enforce(refusals, allowed, fmt::format("build {} for {}", manifest.name, manifest.target.describe()));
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

/// The steps of one resolution.
class Resolver {
public:
    Resolver(BuildContext& context, const SourceHelp& help, const Lock& old, const AllowedRules& allowed)
        : m_context(context), m_manifest(context.manifest), m_help(help), m_old(old), m_allowed(allowed),
          m_conda_solver(context) {}

    Resolution resolve(const LockInputs& inputs) {
        lock().inputs = inputs;
        lock_data(m_context, m_old, lock()); // first, since a wrong name is found in a moment
        if (m_manifest.has_foreign_lock()) {
            take_foreign_lock();
        } else {
            solve_all();
        }
        lock_builder_python();
        lock_archives(m_context, m_old, lock());
        return std::move(m_result);
    }

private:
    Lock& lock() { return m_result.lock; }

    void lock_builder_python() {
        const auto& known = lock().builder_python.empty() ? m_old.builder_python : lock().builder_python;
        lock().builder_python = builder_python_for(m_context, lock(), known);
    }

    /// Returns whether it had to solve.
    bool lock_conda(const std::vector<MatchSpec>& specs) {
        const bool can_keep = can_keep_conda_pins(m_old, lock().inputs, m_manifest);
        lock().conda =
            can_keep ? m_old.conda : m_conda_solver.solve({.specs = specs, .preferred = m_old.conda});
        enforce_fit(conda_misfits(m_manifest, lock().conda), m_manifest, m_allowed,
                    [&](const Misfit&) { return conda_remedies(m_manifest, m_conda_solver, lock().conda); });
        return !can_keep;
    }

    /// With no interpreter, and with nothing that conda provides.
    PipProblem bare_pip_problem() {
        const CondaPin* python = find_pin(lock().conda, "python");
        if (python == nullptr) {
            throw Error(
                Exit::usage,
                fmt::format("cannot use {}: it has no Python for the pip packages", m_manifest.from->file),
                "add python to the project, and lock it again");
        }
        return {.target = wheel_target_for(*python, m_manifest.target),
                .driver = driver_for_solve(m_manifest, lock().conda),
                .preferred = m_old.pip};
    }

    /// A wheel that the solve would take in place of a conda package stands there already.
    Lock lock_so_far(const std::vector<PipPin>& solved) {
        Lock so_far = lock();
        for (const CondaDistribution& provided : distributions_in(lock().conda, m_context)) {
            if (provided.package != "python" && find_pin(solved, provided.distribution.name) != nullptr) {
                std::erase_if(so_far.conda,
                              [&](const CondaPin& pin) { return pin.name == provided.package; });
            }
        }
        so_far.pip.insert(so_far.pip.end(), solved.begin(), solved.end());
        so_far.builds = m_old.builds;
        return so_far;
    }

    PipProblem start_pip_solve() {
        PipProblem problem = bare_pip_problem();
        problem.provided = distributions_in(lock().conda, m_context);
        lock_builder_python();
        problem.interpreter = m_help.python(lock());
        if (!problem.interpreter.empty()) {
            problem.deferred = std::make_shared<DeferredSources>(
                [this](const PipPin& source, const std::vector<PipPin>& solved) {
                    return m_help.metadata(source, lock_so_far(solved));
                },
                m_help.recorded_requirements);
        }
        report::step("Resolving the pip packages for Python " + problem.target.python);
        return problem;
    }

    void refuse_pip_misfits(const PipProblem& problem) {
        enforce_fit(pip_misfits(m_manifest, problem.driver, lock().pip), m_manifest, m_allowed,
                    [&](const Misfit& misfit) {
                        return pip_remedies(m_context, problem, lock().pip, misfit.package);
                    });
    }

    void add_pip_answer(PipSolver& solver, const PipAnswer& answer) {
        const std::vector<PipPin> pins = solver.pins_of(answer);
        lock().pip.insert(lock().pip.end(), pins.begin(), pins.end());
        std::ranges::sort(lock().pip, pin_name_less);
        refuse_pip_misfits(solver.problem());
        m_result.notes = pip_notes(m_context, solver, answer);
        m_result.advice = as_of_advice(m_manifest, answer);
    }

    void solve_all() {
        bool has_solved = !m_manifest.conda_packages.empty() && lock_conda(m_manifest.conda_packages);
        if (m_manifest.from && m_manifest.from->format == ProjectFormat::conda_list) {
            lock().conda = without_implied_pip(lock().conda, m_manifest.conda_packages);
        }
        if (!m_manifest.pip.packages.empty()) {
            const std::vector<CondaPin> first_conda = lock().conda;
            JointSolve joint(m_context, m_conda_solver, start_pip_solve(), lock().conda);
            const PipAnswer answer = joint.solve(m_old.conda);
            add_pip_answer(joint.pip_solver(), answer);
            has_solved = has_solved ||
                         !std::ranges::equal(first_conda, lock().conda, {}, &CondaPin::file, &CondaPin::file);
            report_replacements(first_conda, lock());
        }
        if (has_solved) {
            const SolveNotes notes = conda_notes(m_manifest, m_conda_solver, lock().conda, m_old.conda);
            m_result.notes.insert(m_result.notes.end(), notes.begin(), notes.end());
        }
    }

    /// The manifest's own conda packages are solved around the locked ones.
    void take_foreign_conda(const ForeignLock& foreign) {
        lock().conda = foreign_conda_pins(foreign, m_context);
        if (!m_manifest.conda_packages.empty()) {
            CondaRequest request{.specs = m_manifest.conda_packages, .preferred = m_old.conda};
            for (const CondaPin& pin : lock().conda) {
                request.specs.push_back({.name = pin.name});
                request.stand_ins.push_back(stand_in_for(pin, lock().conda));
            }
            const bool adds_nothing = pins_all_conda_packages(lock(), m_manifest);
            CondaSolver solver(m_context, adds_nothing ? UseChannels::no : UseChannels::yes);
            for (const CondaPin& pin :
                 without_implied_pip(solver.solve(request), m_manifest.conda_packages)) {
                lock().conda.push_back(pin);
            }
            std::ranges::sort(lock().conda, pin_name_less);
        }
        enforce_fit(conda_misfits(m_manifest, lock().conda), m_manifest, m_allowed,
                    [](const Misfit&) { return Strings(); });
    }

    void solve_python_for(const ForeignLock& foreign) {
        std::vector<MatchSpec> specs = m_manifest.conda_packages;
        for (MatchSpec& spec : specs) {
            if (spec.is_implied()) {
                spec.rest = pythons_for(foreign, m_manifest.target);
            }
        }
        lock_conda(specs);
    }

    /// The lock's wheels must ship as they are, so conda's copies of them go.
    void make_room_for_locked_wheels() {
        CondaConcessions concessions(m_conda_solver, m_manifest.conda_packages);
        for (const CondaDistribution& provided : distributions_in(lock().conda, m_context)) {
            const PipPin* wheel = find_pin(lock().pip, provided.distribution.name);
            if (wheel == nullptr || find_pin(lock().conda, provided.package) == nullptr) {
                continue;
            }
            const bool is_asked_for =
                std::ranges::count(m_manifest.conda_packages, provided.package, &MatchSpec::name) > 0;
            const std::string& version =
                wheel->version.empty() ? provided.distribution.version : wheel->version;
            if (is_asked_for || !concessions.give_way(lock().conda, provided.package, version,
                                                      CondaConcessions::Source::wheel,
                                                      CondaConcessions::Downgrades::allowed)) {
                throw Error(
                    Exit::usage,
                    fmt::format("cannot use {}: it has {} {}, and the conda packages bring {} {}",
                                m_manifest.from->file, wheel->name, version, provided.package,
                                provided.distribution.version),
                    "take that out of conda.packages, or what needs it; or take it out of the project");
            }
        }
    }

    /// The manifest's own pip packages are solved around the locked ones.
    void add_to_locked_wheels() {
        PipProblem problem = start_pip_solve();
        for (CondaDistribution& provided : problem.provided) {
            if (m_manifest.from->locks_conda_package(provided.package)) {
                provided.package.clear();
            }
        }
        for (const PipPin& pin : lock().pip) {
            std::erase_if(problem.provided,
                          [&](const auto& one) { return one.distribution.name == pin.name; });
            problem.provided.push_back(
                {.distribution = {.name = pin.name, .version = pin.version.empty() ? "0" : pin.version}});
        }
        PipSolver solver(m_manifest, m_context.sources(), m_context.cache, problem);
        add_pip_answer(solver, solver.solve({}));
    }

    void take_foreign_lock() {
        const ProjectSource& source = *m_manifest.from;
        report::step(fmt::format("Taking the versions in {} as they are", source.file));
        if (!source.other_groups.empty()) {
            report::step("Leaving out the groups that --group does not name: " +
                         join(source.other_groups, ", "));
        }
        const ForeignLock foreign = source.lock ? *source.lock : export_uv_lock(m_context);
        const bool has_own_python = source.format >= ProjectFormat::pixi_lock;
        if (has_own_python) {
            take_foreign_conda(foreign);
        } else {
            solve_python_for(foreign);
        }
        if (has_own_python && foreign.pip_for("").empty() && m_manifest.pip.packages.empty()) {
            return;
        }
        const PipProblem problem = bare_pip_problem();
        lock().pip = foreign_pip_pins(foreign, problem.target, m_context);
        refuse_pip_misfits(problem);
        if (!has_own_python) {
            make_room_for_locked_wheels();
        }
        if (!m_manifest.pip.packages.empty()) {
            add_to_locked_wheels();
        }
    }

    BuildContext& m_context;
    const Manifest& m_manifest;
    const SourceHelp& m_help;
    const Lock& m_old;
    const AllowedRules& m_allowed;
    CondaSolver m_conda_solver;
    Resolution m_result;
};

} // namespace

WheelTarget wheel_target_for(const CondaPin& python, const Target& target) {
    return {.python = python.version,
            .free_threaded = python.build.ends_with('t'), // as in "h1234567_0_cp313t"
            .glibc = target.glibc,
            .platform = &target.platform()};
}

Resolution resolve_manifest(BuildContext& context, const SourceHelp& help, const Lock& old,
                            const LockInputs& inputs, const AllowedRules& allowed) {
    return Resolver(context, help, old, allowed).resolve(inputs);
}

void refuse_misfits(const Manifest& manifest, const Lock& lock, const AllowedRules& allowed) {
    std::vector<Misfit> misfits = conda_misfits(manifest, lock.conda);
    for (const Misfit& misfit : pip_misfits(manifest, driver_for_solve(manifest, lock.conda), lock.pip)) {
        misfits.push_back(misfit);
    }
    enforce_fit(misfits, manifest, allowed, [&](const Misfit&) {
        const std::string line =
            "`envpack lock MANIFEST --upgrade` chooses versions that suit, or names them";
        return manifest.has_foreign_lock() ? Strings() : Strings{line};
    });
}

} // namespace envpack
