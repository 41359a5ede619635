#include "resolve/conda_solver.hpp"

#include "base/report.hpp"
#include "resolve/conda_conflict.hpp"
#include "resolve/driver_limits.hpp"
#include "resolve/explanation.hpp"
#include "resolve/misfits.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Each round drops the pins that the conflict names. After this many, all are dropped.
constexpr int max_rounds = 8;

/// Returns whether the explanation names any of the pins.
bool drop_named_pins(std::vector<CondaPin>& pins, const std::string& explanation) {
    const std::string line = on_one_line(explanation);
    const auto is_named = [&](const CondaPin& pin) { return contains(line, "pin on " + pin.name + " "); };
    const size_t dropped = std::erase_if(pins, is_named);
    return dropped > 0;
}

/// Returns whether the explanation names any of the limits.
bool drop_named_limits(std::vector<VersionLimit>& limits, const std::string& explanation) {
    const auto is_named = [&](const VersionLimit& limit) { return contains(explanation, limit.name); };
    return std::erase_if(limits, is_named) > 0;
}

/// The solver takes one pin for each package, so a package that the request itself holds gets no other.
Strings pins_for(const CondaRequest& request, const std::vector<CondaPin>& kept,
                 const std::vector<VersionLimit>& limits) {
    Strings pins = request.held;
    Strings names;
    for (const auto& pin : request.held) {
        names.emplace_back(before(pin, " "));
    }
    for (const StandIn& package : request.stand_ins) {
        names.push_back(package.name);
    }
    const auto add = [&](const std::string& name, const std::string& pin) {
        if (!has(names, name)) {
            names.push_back(name);
            pins.push_back(pin);
        }
    };
    for (const CondaPin& pin : kept) {
        add(pin.name, exact_spec(pin));
    }
    for (const VersionLimit& limit : limits) {
        add(limit.name, fmt::format("{} <{}", limit.name, limit.below));
    }
    return pins;
}

} // namespace

StandIn stand_in_for(const CondaPin& pin, const std::vector<CondaPin>& locked) {
    StandIn stand_in{
        .name = pin.name, .version = pin.version, .build = pin.build, .constrains = pin.constrains};
    std::erase_if(stand_in.constrains, [&](const std::string& spec) {
        return spec.starts_with("__") || find_pin(locked, before(spec, " ")) != nullptr;
    });
    return stand_in;
}

std::string exact_spec(const CondaPin& pin) {
    return fmt::format("{} =={} {}", pin.name, pin.version, pin.build);
}

Micromamba& CondaSolver::micromamba() {
    if (!m_micromamba) {
        m_micromamba.emplace(m_context.manifest, m_context.sources(), m_context.cache, m_use_channels);
        report::step("Resolving the conda packages for " + m_context.manifest.target.describe());
    }
    return *m_micromamba;
}

// If the request cannot be met within the server's limits, they are dropped too, and the audit then says what
// is wrong.
CondaAnswer CondaSolver::solve_for_cuda(const CondaRequest& request, const std::string& cuda) {
    std::vector<VersionLimit> limits = limits_for_server(m_context.manifest.target, cuda);
    std::vector<CondaPin> kept = request.preferred;
    for (const VersionLimit& limit : limits) {
        std::erase_if(kept, [&](const CondaPin& pin) {
            return pin.name == limit.name && compare_versions(pin.version, limit.below) >= 0;
        });
    }
    for (int round = 1;; ++round) {
        const CondaQuestion question{.specs = request.specs,
                                     .cuda = cuda,
                                     .pins = pins_for(request, kept, limits),
                                     .stand_ins = request.stand_ins};
        CondaAnswer answer = micromamba().solve(question, request.preferred);
        if (answer.solution) {
            return answer;
        }
        if (kept.empty()) {
            if (!drop_named_limits(limits, answer.explanation)) {
                return answer;
            }
            kept = request.preferred;
            round = 0;
            continue;
        }
        const bool dropped_some = drop_named_pins(kept, answer.explanation);
        if (!dropped_some || round >= max_rounds) {
            kept.clear();
        }
    }
}

CondaAnswer CondaSolver::try_solve(const CondaRequest& request) {
    const Manifest& manifest = m_context.manifest;
    std::string cuda = manifest.target.driver_cuda;
    if (!cuda.empty() && asks_for_cuda_compat(manifest)) { // only a solution tells which version that will be
        CondaAnswer unlimited = solve_for_cuda(request, "");
        if (!unlimited.solution) {
            return unlimited;
        }
        cuda = cuda_with_compat(manifest.target, *unlimited.solution);
    }
    return solve_for_cuda(request, cuda);
}

std::vector<CondaPin> CondaSolver::solve(const CondaRequest& request) {
    const Manifest& manifest = m_context.manifest;
    const CondaAnswer answer = try_solve(request);
    if (answer.solution) {
        return *answer.solution;
    }
    if (contains(answer.explanation, "__cuda")) {
        const CondaAnswer unlimited = solve_for_cuda(request, "");
        if (unlimited.solution && !conda_misfits(manifest, *unlimited.solution).empty()) {
            return *unlimited.solution;
        }
    }
    const bool is_complete = micromamba().has_all_channels();
    std::string subject = manifest.target.describe();
    if (!manifest.as_of.empty()) {
        subject += ", as of " + manifest.as_of;
    }
    if (!is_complete) {
        subject += ", without the channels that could not be read";
    }
    throw Error(is_complete ? Exit::usage : Exit::failure,
                fmt::format("cannot resolve the conda packages for {}:{}", subject,
                            indented(short_conda_conflict(answer.explanation))),
                conda_conflict_hint(manifest, answer.explanation));
}

} // namespace envpack
