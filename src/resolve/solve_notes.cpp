#include "resolve/solve_notes.hpp"

#include "base/day.hpp"
#include "base/path.hpp"
#include "manifest/version.hpp"
#include "resolve/explanation.hpp"
#include "resolve/pip_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t longest_explanation = 240;
constexpr size_t packages_named_in_a_line = 12;
constexpr std::chrono::days much_later(2 * 365);

constexpr std::string_view kept_reason = "the lock had this version, and `envpack lock --upgrade` moves it";

/// Empty if all are previews.
std::string newest_release(const Strings& versions) {
    std::string newest;
    for (const auto& version : versions) {
        const std::optional<PipVersion> parsed = PipVersion::parse(version);
        if (parsed && !parsed->is_prerelease() && (newest.empty() || is_older(newest, version))) {
            newest = version;
        }
    }
    return newest;
}

/// "FILE:LINE" gives the file's name.
std::string asked_in(const std::string& origin) {
    return fmt::format("{} asks for that", path::name(origin.substr(0, origin.rfind(':'))));
}

/// What the indexes have of one package, up to the manifest's `as_of`.
struct Releases {
    std::vector<PageLink> files;
    std::string newest;
    std::string newest_ever;
    /// The extra index that was asked first, if another has something newer than it has.
    std::string shadowing_index;
};

Releases releases_in(const std::vector<IndexFiles>& indexes, const std::string& as_of) {
    Releases releases;
    Strings ever;
    Strings versions;
    const IndexFiles* first = nullptr;
    std::string newest_of_first;
    for (const IndexFiles& index : indexes) {
        for (const PageLink& link : index.links) {
            if (link.is_yanked) {
                continue;
            }
            ever.push_back(version_of_file(link.file));
            if (as_of.empty() || link.upload_time.substr(0, as_of.size()) <= as_of) {
                versions.push_back(ever.back());
                releases.files.push_back(link);
            }
        }
        if (first == nullptr && !index.links.empty()) {
            first = &index;
            newest_of_first = newest_release(versions);
        }
    }
    releases.newest = newest_release(versions);
    releases.newest_ever = newest_release(ever);
    if (first != nullptr && is_older(newest_of_first, releases.newest)) {
        releases.shadowing_index = first->shown_name;
    }
    return releases;
}

/// uv proves a conflict in steps, each "Because A and B, we can conclude C". This gives the premises of the
/// first that is about a dependency, without `own_question`, which is not the user's.
std::string first_dependency_in(const std::string& explanation, const std::string& own_question) {
    std::string text = without_markers(on_one_line(explanation));
    text = replace_all(replace_all(text, " and " + own_question, ""), own_question + " and ", "");
    Strings steps;
    for (std::string_view rest = after(text, "ecause "); !rest.empty(); rest = after(rest, "ecause ")) {
        steps.emplace_back(before(before(rest, ", we can conclude"), ". "));
    }
    std::stable_partition(steps.begin(), steps.end(),
                          [](const std::string& step) { return contains(step, " depend"); });
    const std::string step = steps.empty() ? text : steps.front();
    return is_ascii(step) ? step.substr(0, longest_explanation) : step;
}

/// Finds the reason for one package at a time.
class PipReasons {
public:
    PipReasons(const Manifest& manifest, PipSolver& solver, const PipAnswer& answer)
        : m_manifest(manifest), m_solver(solver), m_answer(answer) {}

    std::string of_requested(const Candidate& candidate, const Releases& releases) {
        for (const Requirement* requirement : m_manifest.pip.all_requirements()) {
            if (requirement->name == candidate.name &&
                version_meets(candidate.version, requirement->specifier) &&
                !version_meets(releases.newest_ever, requirement->specifier)) {
                return asked_in(requirement->origin);
            }
        }
        if (const CondaDistribution* provided = m_solver.problem().find_provided(candidate.name)) {
            return "it comes from the conda package " + provided->package;
        }
        if (!is_older(candidate.version, releases.newest)) {
            return "as_of is " + m_manifest.as_of;
        }
        if (!releases.shadowing_index.empty()) {
            return of_shadowed(candidate, releases);
        }
        const WheelTarget& target = m_solver.problem().target;
        const bool has_wheel = std::ranges::any_of(releases.files, [&](const PageLink& link) {
            return version_of_file(link.file) == releases.newest && target.rank(link.file) &&
                   version_meets(target.python, link.requires_python);
        });
        const PipPin* old_pin = find_pin(m_solver.problem().preferred, candidate.name);
        if (old_pin != nullptr && old_pin->version == candidate.version) {
            return std::string(kept_reason);
        }
        if (!has_wheel) { // asking uv could mean building it
            return m_solver.why_no_wheel(candidate.name, releases.newest);
        }
        return ask_uv(candidate.name, releases.newest);
    }

    std::string of_shadowed(const Candidate& candidate, const Releases& releases) const {
        const bool is_meant = std::ranges::any_of(m_manifest.pip.extra_indexes, [&](const MirrorList& index) {
            return has(index.packages, candidate.name);
        });
        return fmt::format("the extra index {} comes first{}", releases.shadowing_index,
                           is_meant ? "" : "; `packages:` limits what it serves");
    }

private:
    std::string ask_uv(const std::string& name, const std::string& newest) {
        PipQuestion question = m_answer.question;
        question.constraints.push_back(fmt::format("{}=={}", name, newest));
        std::vector<Candidate> candidates;
        try {
            candidates = m_solver.compiler().compile(question);
        } catch (const UvFailure& failure) {
            const std::string explanation = m_solver.compiler().with_users_paths(failure.explanation());
            return first_dependency_in(explanation, fmt::format("you require {}=={}", name, newest));
        }
        Strings set_back;
        for (const Candidate& candidate : candidates) {
            const Candidate* chosen = m_answer.find(candidate.name);
            if (chosen != nullptr && is_older(candidate.version, chosen->version)) {
                set_back.push_back(candidate.name);
            }
        }
        if (set_back.empty()) {
            return fmt::format("uv prefers it, though {}>={} would resolve too", name, newest);
        }
        return fmt::format("{} {} would need an older {}", name, newest, join_some(set_back));
    }

    const Manifest& m_manifest;
    PipSolver& m_solver;
    const PipAnswer& m_answer;
};

std::string conda_reason(const Manifest& manifest, CondaSolver& solver, const MatchSpec& spec,
                         const std::string& newest) {
    CondaRequest request{.specs = manifest.conda_packages,
                         .held = {fmt::format("{} =={}", spec.name, newest)}};
    const CondaAnswer answer = solver.try_solve(request);
    const std::string release = spec.name + " " + newest;
    if (answer.solution) {
        return release + " would not go with the other packages' versions, or with the server";
    }
    Strings others;
    for (const MatchSpec& other : manifest.conda_packages) {
        if (other.name != spec.name && mentions_package(answer.explanation, other.name)) {
            others.push_back(other.spec());
        }
    }
    if (contains(answer.explanation, "__glibc")) {
        others.push_back("glibc " + manifest.target.glibc);
    }
    if (contains(answer.explanation, "__cuda")) {
        others.emplace_back("the driver");
    }
    if (others.empty()) {
        return fmt::format("the channels lack something that {} needs", release);
    }
    return fmt::format("{} does not go with {}", release, join(others, " and "));
}

bool pins_exactly(const Manifest& manifest, const std::string& name) {
    return std::ranges::any_of(manifest.pip.all_requirements(), [&](const Requirement* requirement) {
        return requirement->name == name && requirement->specifier.starts_with("==");
    });
}

} // namespace

SolveNotes pip_notes(BuildContext& context, PipSolver& solver, const PipAnswer& answer) {
    const Manifest& manifest = context.manifest;
    const auto is_asked_for = [&](const Candidate& candidate) {
        return std::ranges::count(manifest.pip.packages, candidate.name, &Requirement::name) > 0;
    };
    std::vector<Candidate> candidates = answer.candidates;
    std::stable_partition(candidates.begin(), candidates.end(), is_asked_for);
    const bool has_extra_index = !context.sources().extra_indexes.empty();
    std::vector<Releases> releases(candidates.size());
    context.workers.for_each(candidates.size(), [&](size_t i) {
        const Candidate& candidate = candidates[i];
        const bool is_from_index =
            !candidate.direct || solver.problem().find_provided(candidate.name) != nullptr;
        if (is_from_index && (is_asked_for(candidate) || (has_extra_index && !candidate.direct))) {
            releases[i] = releases_in(solver.compiler().uv().files_of(candidate.name), manifest.as_of);
        }
    });

    PipReasons reasons(manifest, solver, answer);
    SolveNotes notes;
    for (size_t i = 0; i < candidates.size(); ++i) {
        const Candidate& candidate = candidates[i];
        SolveNote note{
            .name = candidate.name, .version = candidate.version, .newest = releases[i].newest_ever};
        const bool is_behind = is_older(candidate.version, note.newest);
        if (const auto setback = answer.setbacks.find(candidate.name); setback != answer.setbacks.end()) {
            note.newest = is_behind ? note.newest : setback->second.instead_of;
            Strings reasons_shown{setback->second.reasons.front()};
            add_unique(reasons_shown, setback->second.reasons.back());
            note.reason = join(reasons_shown, ", and further back, ");
        } else if (is_behind && is_asked_for(candidate)) {
            note.reason = reasons.of_requested(candidate, releases[i]);
        } else if (is_behind && !releases[i].shadowing_index.empty() &&
                   !pins_exactly(manifest, candidate.name)) {
            note.reason = reasons.of_shadowed(candidate, releases[i]);
        }
        if (!note.reason.empty()) {
            notes.push_back(note);
        }
    }
    return notes;
}

SolveNotes conda_notes(const Manifest& manifest, CondaSolver& solver, const std::vector<CondaPin>& pins,
                       const std::vector<CondaPin>& old_pins) {
    std::vector<MatchSpec> specs = manifest.conda_packages;
    std::erase_if(specs, [&](const MatchSpec& spec) {
        return spec.name == "python" || !spec.channel.empty() || find_pin(pins, spec.name) == nullptr;
    });
    Strings names;
    for (const MatchSpec& spec : specs) {
        names.push_back(spec.name);
    }
    SolveNotes notes;
    const std::vector<Strings> versions =
        names.empty() ? std::vector<Strings>() : solver.micromamba().versions_of(names);
    for (size_t i = 0; i < specs.size(); ++i) {
        const CondaPin& pin = *find_pin(pins, specs[i].name);
        const CondaPin* old_pin = find_pin(old_pins, pin.name);
        SolveNote note{.name = pin.name, .version = pin.version, .newest = newest_release(versions[i])};
        if (!is_older(note.version, note.newest)) {
            continue;
        }
        const bool sets_no_limit = specs[i].rest.find_first_of("0123456789") == std::string::npos ||
                                   (specs[i].rest.starts_with('>') && !contains(specs[i].rest, ","));
        if (!sets_no_limit) {
            note.reason = asked_in(specs[i].origin);
        } else if (old_pin != nullptr && old_pin->version == pin.version) {
            note.reason = kept_reason;
        } else {
            note.reason = conda_reason(manifest, solver, specs[i], note.newest);
        }
        notes.push_back(note);
    }
    return notes;
}

std::string as_of_advice(const Manifest& manifest, const PipAnswer& answer) {
    const auto day_of = [](const Candidate& candidate) {
        return candidate.files.empty() ? std::nullopt : parse_day(candidate.files.front().day);
    };
    const Candidate* last_pinned = nullptr;
    for (const Candidate& candidate : answer.candidates) {
        if (pins_exactly(manifest, candidate.name) && day_of(candidate) &&
            (last_pinned == nullptr || day_of(candidate) > day_of(*last_pinned))) {
            last_pinned = &candidate;
        }
    }
    if (last_pinned == nullptr || !manifest.as_of.empty()) {
        return {};
    }
    const std::chrono::sys_days day = *day_of(*last_pinned);
    Strings later;
    for (const Candidate& candidate : answer.candidates) {
        if (day_of(candidate) > day + much_later) {
            later.push_back(candidate.name + " " + candidate.version);
        }
    }
    if (later.empty()) {
        return {};
    }
    // A release's wheels are often uploaded over some days.
    return fmt::format(
        "{} {} is from {}, and years older than {}: if they do not work together, set as_of: {}",
        last_pinned->name, last_pinned->version, day_text(day), join_some(later),
        day_text(day + std::chrono::days(30)));
}

Strings note_lines(const SolveNotes& notes) {
    Strings reasons;
    for (const SolveNote& note : notes) {
        add_unique(reasons, note.reason);
    }
    Strings lines;
    for (const auto& reason : reasons) {
        Strings packages;
        for (const SolveNote& note : notes) {
            if (note.reason == reason) {
                packages.push_back(fmt::format("{} {} (not {})", note.name, note.version, note.newest));
            }
        }
        lines.push_back(fmt::format("{}: {}", join_some(packages, packages_named_in_a_line), reason));
    }
    return lines;
}

} // namespace envpack
