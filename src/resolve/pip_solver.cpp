#include "resolve/pip_solver.hpp"

#include "base/report.hpp"
#include "known/nvidia_wheels.hpp"
#include "manifest/version.hpp"
#include "resolve/pip_files.hpp"

#include <algorithm>
#include <set>

namespace envpack {
namespace {

/// uv ends a package's name with "==VERSION`" in this warning.
bool lost_an_extra(const std::string& warnings, const PipAnswer& before, const PipAnswer& now) {
    return std::ranges::any_of(now.candidates, [&](const Candidate& candidate) {
        const Candidate* earlier = before.find(candidate.name);
        const std::string warning =
            fmt::format("`{}=={}` does not have an extra", candidate.name, candidate.version);
        return earlier != nullptr && earlier->version != candidate.version && contains(warnings, warning);
    });
}

/// The versions among `files` that have none of which `is_usable` holds.
std::set<std::string> versions_without(const Strings& files,
                                       const std::function<bool(const std::string&)>& is_usable) {
    std::set<std::string> versions;
    for (const auto& file : files) {
        if (PipVersion::parse(version_of_file(file))) {
            versions.insert(version_of_file(file));
        }
    }
    for (const auto& file : files) {
        if (is_usable(file)) {
            versions.erase(version_of_file(file));
        }
    }
    return versions;
}

} // namespace

const Candidate* PipAnswer::find(std::string_view name) const {
    const auto found = std::ranges::find(candidates, name, &Candidate::name);
    return found == candidates.end() ? nullptr : &*found;
}

void PipAnswer::note_setbacks(const PipAnswer& earlier, const std::string& reason) {
    for (const Candidate& candidate : candidates) {
        const Candidate* former = earlier.find(candidate.name);
        if (former != nullptr && candidate.version != former->version) {
            setbacks.try_emplace(candidate.name, Setback{.instead_of = former->version});
            add_unique(setbacks.at(candidate.name).reasons, reason);
        }
    }
}

std::optional<PipAnswer> PipSolver::try_compile(const PipQuestion& question) {
    try {
        return PipAnswer{.question = question, .candidates = m_compiler.compile(question)};
    } catch (const UvFailure& failure) {
        report::detail(m_compiler.with_users_paths(failure.explanation()));
        return std::nullopt;
    }
}

bool PipSolver::comes_from_conda(const Candidate& candidate, const PipAnswer& answer) const {
    return m_problem.find_provided(candidate.name) != nullptr && !has(answer.question.open, candidate.name);
}

bool PipSolver::wants_sdist(const std::string& name) const {
    return has(m_manifest.pip.flags, "--no-binary=:all:") || has(m_manifest.pip.flags, "--no-binary=" + name);
}

// uv knows only some versions of glibc, so it may count a wheel that does not fit. The versions that have no
// other are therefore named.
std::optional<PipQuestion> PipSolver::question_without(const Candidate& candidate, PipQuestion question) {
    const CandidateFile* best = best_pip_file(candidate, m_problem.target);
    if (candidate.direct || wants_sdist(candidate.name) || (best != nullptr && best->is_wheel())) {
        return std::nullopt;
    }
    Strings files;
    for (const CandidateFile& file : candidate.files) {
        files.push_back(file.name);
    }
    for (const IndexFiles& index : m_compiler.uv().files_of(candidate.name)) {
        for (const PageLink& link : index.links) {
            files.push_back(link.file);
        }
    }
    // For another platform than this machine's, any compiled wheel shows that the sdist will not do.
    const auto is_its_compiled_wheel = [&](const std::string& file) {
        const bool is_compiled =
            m_manifest.target.is_native() ? contains(file, "linux") : !file.ends_with("-any.whl");
        return file.ends_with(".whl") && is_compiled && version_of_file(file) == candidate.version;
    };
    if (std::ranges::none_of(files, is_its_compiled_wheel)) {
        return std::nullopt;
    }
    const auto is_usable = [&](const std::string& file) {
        return file.ends_with(".whl") ? m_problem.target.rank(file).has_value() : best == nullptr;
    };
    std::string constraint = fmt::format("{}!={}", candidate.name, candidate.version);
    for (const auto& version : versions_without(files, is_usable)) {
        constraint += ",!=" + version;
    }
    question.constraints.push_back(constraint);
    if (best != nullptr) {
        add_unique(question.flags, "--only-binary=" + candidate.name);
    }
    return question;
}

std::string PipSolver::why_no_wheel(const std::string& name, const std::string& version) {
    const WheelTarget& target = m_problem.target;
    std::string least_glibc;
    for (const IndexFiles& index : m_compiler.uv().files_of(name)) {
        for (const PageLink& link : index.links) {
            const std::string glibc =
                version_of_file(link.file) == version ? target.newer_glibc_for(link.file) : "";
            if (!glibc.empty() && (least_glibc.empty() || compare_versions(glibc, least_glibc) < 0)) {
                least_glibc = glibc;
            }
        }
    }
    if (least_glibc.empty()) {
        const std::string place = m_manifest.target.is_native() ? "" : " on " + m_manifest.target.subdir;
        return fmt::format("{} {} has no wheel for Python {}{}", name, version, major_minor(target.python),
                           place);
    }
    return fmt::format("{} {} has no wheel for glibc {}, only for {} or later", name, version, target.glibc,
                       least_glibc);
}

// The newest release often has wheels only for a newer glibc or another Python.
PipAnswer PipSolver::prefer_wheels(PipAnswer answer) {
    Strings tried;
    for (size_t i = 0; i < answer.candidates.size();) {
        const Candidate candidate = answer.candidates[i];
        ++i;
        const std::string release = candidate.name + " " + candidate.version;
        if (has(tried, release)) {
            continue;
        }
        tried.push_back(release);
        const std::optional<PipQuestion> question = question_without(candidate, answer.question);
        std::optional<PipAnswer> older = question ? try_compile(*question) : std::nullopt;
        if (older) {
            older->setbacks = answer.setbacks;
            older->note_setbacks(answer, why_no_wheel(candidate.name, candidate.version));
            answer = std::move(*older);
            i = 0;
        }
    }
    return answer;
}

std::vector<Misfit> PipSolver::misfits_of(const PipAnswer& answer) const {
    std::vector<PipPin> pins;
    for (const Candidate& candidate : answer.candidates) {
        const CandidateFile* file = best_pip_file(candidate, m_problem.target);
        if (file != nullptr && !comes_from_conda(candidate, answer)) {
            pins.push_back(start_pip_pin(candidate, *file));
        }
    }
    return pip_misfits(m_manifest, m_problem.driver, pins);
}

// Left alone, uv would go back as far as it takes: to a release that must be compiled, or to one from before
// the extra that brings CUDA.
std::optional<PipAnswer> PipSolver::try_limit(const PipAnswer& answer, const std::string& limit) {
    PipQuestion question = answer.question;
    question.constraints.push_back(limit);
    question.wants_warnings = true;
    for (const Candidate& candidate : answer.candidates) {
        const CandidateFile* file = best_pip_file(candidate, m_problem.target);
        if (!candidate.direct && file != nullptr && file->is_wheel() && !wants_sdist(candidate.name)) {
            add_unique(question.flags, "--only-binary=" + candidate.name);
        }
    }
    std::optional<PipAnswer> limited = try_compile(question);
    if (!limited || lost_an_extra(m_compiler.uv().warnings(), answer, *limited)) {
        return std::nullopt;
    }
    limited->question.wants_warnings = false;
    limited->setbacks = answer.setbacks;
    return limited;
}

PipAnswer PipSolver::steer(PipAnswer answer) {
    Strings tried;
    while (true) {
        const std::vector<Misfit> misfits = misfits_of(answer);
        const auto next = std::ranges::find_if(misfits, [&](const Misfit& misfit) {
            return !misfit.limit.empty() && !has(tried, misfit.limit);
        });
        if (next == misfits.end()) {
            return answer;
        }
        tried.push_back(next->limit);
        std::optional<PipAnswer> limited = try_limit(answer, next->limit);
        if (!limited) {
            continue;
        }
        // A framework that has moved tells more than the library whose limit has moved it.
        const Candidate* first = limited->find(misfits.front().package);
        const bool first_has_moved = first == nullptr || first->version != answer.find(first->name)->version;
        const Misfit& cause = first_has_moved ? misfits.front() : *next;
        limited->note_setbacks(answer, cause.finding.message);
        std::erase_if(limited->setbacks, [&](const auto& entry) { // the libraries only follow their framework
            const std::string& name = entry.first;
            return nvidia_wheels::is_nvidia_package(name) && name != cause.package &&
                   !answer.setbacks.contains(name) &&
                   std::ranges::count(m_manifest.pip.packages, name, &Requirement::name) == 0;
        });
        answer = prefer_wheels(std::move(*limited));
    }
}

bool PipSolver::read_deferred_source(const PipAnswer& answer) const {
    if (!m_problem.deferred || !m_problem.deferred->is_waiting()) {
        return false;
    }
    std::vector<PipPin> pins = pins_of(answer);
    std::erase_if(pins, [&](const PipPin& pin) {
        const CondaDistribution* provided = m_problem.find_provided(pin.name);
        return provided != nullptr && provided->distribution.version == pin.version;
    });
    return m_problem.deferred->read_one(pins);
}

// A source's metadata is read last, so that it sees the framework that suits the server.
PipAnswer PipSolver::solve(const PipQuestion& question) {
    try {
        PipAnswer answer;
        do {
            answer = steer(prefer_wheels({.question = question, .candidates = m_compiler.compile(question)}));
        } while (read_deferred_source(answer));
        return answer;
    } catch (const UvFailure& failure) {
        if (m_problem.deferred && m_problem.deferred->drop_guesses()) {
            return solve(question);
        }
        PipProblem as_asked = m_problem;
        std::erase_if(as_asked.provided,
                      [&](const auto& one) { return has(question.open, one.distribution.name); });
        throw explain_pip_failure(m_manifest, as_asked, m_compiler.with_users_paths(failure.explanation()));
    }
}

std::vector<PipPin> PipSolver::pins_of(const PipAnswer& answer) const {
    std::vector<PipPin> pins;
    for (const Candidate& candidate : answer.candidates) {
        if (!comes_from_conda(candidate, answer)) {
            pins.push_back(m_compiler.pin_for(candidate));
        }
    }
    return pins;
}

} // namespace envpack
