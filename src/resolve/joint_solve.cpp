#include "resolve/joint_solve.hpp"

#include "known/packages.hpp"
#include "manifest/version.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A new conda solution may bring other distributions that stand in the way, but not for ever.
constexpr int max_joint_rounds = 8;

bool asks_conda_for(const Manifest& manifest, const std::string& package) {
    return std::ranges::count(manifest.conda_packages, package, &MatchSpec::name) > 0;
}

bool has_older(const PipAnswer& answer, const Candidate& candidate) {
    const Candidate* its_own = answer.find(candidate.name);
    return its_own != nullptr && is_older(its_own->version, candidate.version);
}

} // namespace

Strings JointSolve::start_round(const std::vector<CondaPin>& old_conda) {
    PipProblem problem = m_base;
    problem.provided = distributions_in(m_conda, m_context);
    Strings came_along;
    for (const CondaDistribution& provided : problem.provided) {
        if (asks_conda_for(m_context.manifest, provided.package)) {
            continue;
        }
        came_along.push_back(provided.distribution.name);
        const CondaPin* old_pin = find_pin(old_conda, provided.package);
        if (old_pin != nullptr && old_pin->file == find_pin(m_conda, provided.package)->file) {
            PipPin preferred;
            preferred.name = provided.distribution.name;
            preferred.version = provided.distribution.version;
            problem.preferred.push_back(preferred);
        }
    }
    m_solver.emplace(m_context.manifest, m_context.sources(), m_context.cache, std::move(problem));
    return came_along;
}

JointSolve::Attempt JointSolve::attempt(const Strings& open) {
    PipQuestion question{.open = open};
    for (const auto& [name, constraint] : m_constraints) {
        question.constraints.push_back(constraint);
    }
    try {
        return {.answer = m_solver->solve(question)};
    } catch (const PipFailure& failure) {
        return {.failure = failure};
    } catch (const Error& error) {
        // Offline, the cache may lack the pages that only the open question needs.
        if (open.empty() || !m_context.sources().http().offline()) {
            throw;
        }
        return {.failure = PipFailure(error, {})};
    }
}

// A frozen list often pins other versions of pip or setuptools than those that came with Python. Taking all
// of them from the index leaves no conda package without its dependency.
bool JointSolve::hand_over_pip(const PipFailure& failure) {
    if (std::ranges::none_of(failure.conda_packages(), comes_with_python) ||
        find_pin(m_conda, "pip") == nullptr) {
        return false;
    }
    const std::vector<CondaPin> needed = without_implied_pip(m_conda, m_context.manifest.conda_packages);
    PipProblem problem = m_solver->problem();
    std::erase_if(problem.provided, [&](const CondaDistribution& provided) {
        const bool goes = find_pin(needed, provided.package) == nullptr;
        if (goes) {
            problem.extra_packages.push_back(provided.distribution.name);
        }
        return goes;
    });
    if (needed.size() == m_conda.size() ||
        !PipSolver(m_context.manifest, m_context.sources(), m_context.cache, problem).try_compile({})) {
        return false;
    }
    m_base.extra_packages = problem.extra_packages;
    m_conda = needed;
    return true;
}

bool JointSolve::wants_own_version(const Candidate& candidate, const CondaDistribution& provided) const {
    const Manifest& manifest = m_context.manifest;
    const PipPin* old_pin = find_pin(m_base.preferred, candidate.name);
    if (candidate.direct || (old_pin != nullptr && old_pin->version == candidate.version)) {
        return true;
    }
    const bool is_asked_for =
        std::ranges::count(manifest.pip.packages, candidate.name, &Requirement::name) > 0;
    const bool conda_needs_it =
        find_pin(without_implied_pip(m_conda, manifest.conda_packages), provided.package) != nullptr;
    return (is_asked_for || !conda_needs_it) && is_older(provided.distribution.version, candidate.version);
}

Strings JointSolve::blockers(const PipAnswer& free, const Attempt& strict) {
    Strings blocking;
    Strings suspects;
    bool holds_back = !strict.answer;
    PipQuestion as_good = free.question;
    for (const Candidate& candidate : free.candidates) {
        const CondaDistribution* provided = m_solver->problem().find_provided(candidate.name);
        if (provided == nullptr && !candidate.direct) {
            holds_back = holds_back || has_older(*strict.answer, candidate);
            as_good.constraints.push_back(
                fmt::format("{}>={}", candidate.name, before(candidate.version, "+")));
        }
        const bool is_open = provided != nullptr && has(free.question.open, candidate.name);
        if (is_open && (candidate.direct || provided->distribution.version != candidate.version)) {
            Strings& list = wants_own_version(candidate, *provided) ? blocking : suspects;
            list.push_back(candidate.name);
        }
    }
    if (!holds_back) {
        return blocking;
    }
    as_good.open = blocking;
    append(as_good.open, suspects);
    for (const auto& name : suspects) {
        PipQuestion with_condas = as_good;
        std::erase(with_condas.open, name);
        if (m_solver->try_compile(with_condas)) {
            as_good = with_condas;
        }
    }
    return as_good.open;
}

// `free` needs all of these at once. So if conda cannot give up one, it gives up none, and the next round
// stays within what it can.
bool JointSolve::settle(const Strings& blocking, const PipAnswer& free,
                        CondaConcessions::Downgrades downgrades) {
    using Source = CondaConcessions::Source;
    const PipProblem& problem = m_solver->problem();
    CondaConcessions concessions = m_concessions;
    std::vector<CondaPin> pins = m_conda;
    for (const auto& name : blocking) {
        const CondaDistribution& provided = *problem.find_provided(name);
        const Candidate& wanted = *free.find(name);
        Source source = wanted.direct ? Source::wheel : Source::conda_or_wheel;
        if (std::ranges::count(problem.provided, provided.package, &CondaDistribution::package) > 1) {
            source = Source::conda; // one wheel cannot stand for them all
        }
        const std::string& version = wanted.version.empty() ? provided.distribution.version : wanted.version;
        if (!has(m_conceded, name) &&
            concessions.give_way(pins, provided.package, version, source, downgrades)) {
            continue;
        }
        if (m_constraints.contains(name)) {
            return false;
        }
        m_constraints[name] = range_for_dependents(provided, m_conda);
        m_unmoved.push_back(m_constraints[name]);
        return true;
    }

    for (const auto& name : blocking) {
        const Candidate& wanted = *free.find(name);
        m_conceded.push_back(name);
        m_constraints[name] = wanted.direct ? "" : fmt::format("{}=={}", name, wanted.version);
        if (find_pin(pins, problem.find_provided(name)->package) == nullptr) {
            m_base.extra_packages.push_back(name); // other conda packages now count on this wheel
        }
    }
    m_concessions = std::move(concessions);
    m_conda = std::move(pins);
    return !blocking.empty();
}

bool JointSolve::make_way(const PipAnswer& free, const Attempt& strict) {
    if (strict.failure && hand_over_pip(*strict.failure)) {
        return true;
    }
    using Downgrades = CondaConcessions::Downgrades;
    return settle(blockers(free, strict), free, strict.answer ? Downgrades::refused : Downgrades::allowed);
}

PipAnswer JointSolve::explained(PipAnswer answer) const {
    if (!m_first_free) {
        return answer;
    }
    for (const Candidate& candidate : answer.candidates) {
        const Candidate* of_uv = m_first_free->find(candidate.name);
        if (of_uv == nullptr || of_uv->version == candidate.version ||
            answer.setbacks.contains(candidate.name)) {
            continue;
        }
        std::string reason = "conda's packages have other dependencies than their wheels";
        if (m_solver->problem().find_provided(candidate.name) != nullptr) {
            reason = "conda's is in the environment already, and serves as well";
        }
        if (!m_unmoved.empty()) {
            reason = "the conda packages need " + join(m_unmoved, " and ");
        }
        answer.setbacks[candidate.name] = {.instead_of = of_uv->version, .reasons = {reason}};
    }
    return answer;
}

PipAnswer JointSolve::solve(const std::vector<CondaPin>& old_conda) {
    const std::vector<CondaPin> first_conda = m_conda;
    try {
        return solve_in_rounds(old_conda);
    } catch (const PipFailure&) {
        if (m_constraints.empty()) {
            throw;
        }
    }
    // The concessions have led nowhere, so conda's first solution has the last word.
    m_conda = first_conda;
    m_constraints.clear();
    m_base.extra_packages.clear();
    start_round(old_conda);
    return explained(m_solver->solve({}));
}

PipAnswer JointSolve::solve_in_rounds(const std::vector<CondaPin>& old_conda) {
    for (int round = 1;; ++round) {
        const Strings came_along = start_round(old_conda);
        Attempt free = attempt(came_along);
        const auto is_open = [&](const Candidate& candidate) { return has(came_along, candidate.name); };
        if (!m_first_free) {
            m_first_free = free.answer;
        }
        if (free.answer && std::ranges::none_of(free.answer->candidates, is_open)) {
            free.answer->question.open.clear();
            return explained(*free.answer);
        }
        const Attempt strict = came_along.empty() ? free : attempt({});
        if (free.answer && round < max_joint_rounds && make_way(*free.answer, strict)) {
            continue;
        }
        if (strict.answer) {
            return explained(*strict.answer);
        }
        // If conda's versions are not to blame, the message is clearer without them.
        const bool is_own_conflict = free.failure && free.failure->code() == Exit::usage && round == 1;
        throw is_own_conflict ? *free.failure : *strict.failure;
    }
}

} // namespace envpack
