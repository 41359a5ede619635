#include "resolve/conda_distributions.hpp"

#include "known/packages.hpp"
#include "manifest/version.hpp"
#include "resolve/pinned_layers.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool may_install_distributions(const CondaPin& pin) {
    const Strings dependencies = pin.dependency_names();
    return pin.name == "python" || has(dependencies, "python") || has(dependencies, "python_abi");
}

bool has_name_and_version(const Distribution& distribution) {
    const bool version_starts_with_digit = distribution.version.find_first_of("0123456789") == 0;
    return !distribution.name.empty() && version_starts_with_digit;
}

/// conda's ">=1.2,<2.0a0" or "1.2.*" as pip's clauses. Nothing for what only conda can say, such as a build.
std::optional<Strings> as_pip_clauses(std::string_view range) {
    Strings clauses;
    for (const auto& clause : words(range, ",")) {
        const std::string sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
        const std::string version = clause.substr(sign.size());
        if (clause == "*") {
            continue;
        }
        if (!PipVersion::parse(before(version, ".*")) || contains(version, " ")) {
            return std::nullopt;
        }
        const bool is_bound = sign.find_first_of("<>~") == 0;
        clauses.push_back(is_bound ? sign + std::string(before(version, ".*"))
                                   : (sign == "!=" ? "!=" : "==") + version);
    }
    return clauses;
}

} // namespace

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

std::vector<CondaPin> without_implied_pip(const std::vector<CondaPin>& pins,
                                          const std::vector<MatchSpec>& specs) {
    Strings roots;
    for (const MatchSpec& spec : specs) {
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

std::string range_for_dependents(const CondaDistribution& provided, const std::vector<CondaPin>& pins) {
    const Distribution& distribution = provided.distribution;
    const Strings only_its_own{"==" + distribution.version};
    Strings clauses;
    for (const CondaPin& pin : pins) {
        Strings specs = pin.depends;
        append(specs, pin.constrains);
        for (const auto& spec : specs) {
            if (before(spec, " ") == provided.package) {
                append(clauses, as_pip_clauses(after(spec, " ")).value_or(only_its_own));
            }
        }
    }
    // The distribution may count its versions otherwise than its conda package does.
    if (clauses.empty() || !version_meets(distribution.version, join(clauses, ","))) {
        clauses = only_its_own;
    }
    return distribution.name + join(clauses, ",");
}

bool CondaConcessions::try_request(std::vector<CondaPin>& pins, CondaRequest request, Downgrades downgrades) {
    request.preferred = pins;
    add_unique(request.held, exact_spec(*find_pin(pins, "python"))); // the wheels were chosen for that
    std::optional<std::vector<CondaPin>> solution = m_solver->try_solve(request).solution;
    if (!solution) {
        return false;
    }
    const bool has_downgrade = std::ranges::any_of(request.specs, [&](const MatchSpec& spec) {
        const CondaPin* former = find_pin(pins, spec.name);
        const CondaPin* now = find_pin(*solution, spec.name);
        return former != nullptr && now != nullptr && compare_versions(now->version, former->version) < 0;
    });
    if (has_downgrade && downgrades == Downgrades::refused) {
        return false;
    }
    const std::vector<CondaPin> needed = without_implied_pip(*solution, request.specs);
    std::erase_if(*solution, [&](const CondaPin& pin) {
        return has(m_dropped, pin.name) && find_pin(needed, pin.name) == nullptr;
    });
    pins = std::move(*solution);
    m_request = std::move(request);
    return true;
}

bool CondaConcessions::give_way(std::vector<CondaPin>& pins, const std::string& package,
                                const std::string& version, Source source, Downgrades downgrades) {
    const CondaPin* pin = find_pin(pins, package);
    if (pin == nullptr) { // an earlier concession has done away with it
        return true;
    }
    StandIn stand_in{.name = package, .version = version, .depends = pin->dependency_names()};
    std::erase_if(stand_in.depends, [&](const std::string& name) { return find_pin(pins, name) == nullptr; });
    const bool only_pip_needs_it = comes_with_python(package) &&
                                   find_pin(without_implied_pip(pins, m_request.specs), package) == nullptr;
    if (source != Source::conda && only_pip_needs_it) {
        m_dropped.push_back(package);
        std::erase_if(pins, [&](const CondaPin& one) { return one.name == package; });
        return true;
    }
    CondaRequest from_channel = m_request;
    from_channel.held.push_back(fmt::format("{} =={}", package, version));
    if (source != Source::wheel && try_request(pins, from_channel, downgrades)) {
        return true;
    }
    CondaRequest from_wheel = m_request;
    from_wheel.stand_ins.push_back(stand_in);
    return source != Source::conda && try_request(pins, from_wheel, downgrades);
}

} // namespace envpack
