#include "host/step.hpp"

#include "activate/activated.hpp"
#include "base/error.hpp"

namespace envpack {

std::string StepReport::operator[](std::string_view key) const {
    const Strings values = all(key);
    return values.empty() ? std::string() : values.back();
}

Strings StepReport::all(std::string_view key) const {
    Strings values;
    for (auto [fact, end] = facts.equal_range(key); fact != end; ++fact) {
        values.push_back(fact->second);
    }
    return values;
}

StepReport run_step(const Activation& activation, Strings arguments, std::chrono::seconds timeout) {
    Command command = activated(activation, std::move(arguments));
    command.folder = activation.prefix;
    command.environment["PYTHONDONTWRITEBYTECODE"] = "1";
    return run_step(std::move(command), timeout);
}

StepReport run_step(Command command, std::chrono::seconds timeout) {
    command.timeout = timeout;
    StepReport step;
    try {
        step.outcome = run_process(command);
    } catch (const Error& error) {
        step.outcome = {127, 0, false, {}, error.what()};
    }
    std::string rest;
    for (const auto& line : words(step.outcome.out, "\n")) {
        if (line.starts_with("envpack:")) {
            step.facts.emplace(before(after(line, ":"), "="), after(line, "="));
        } else {
            rest.append(line).append("\n");
        }
    }
    step.outcome.out = std::move(rest);
    return step;
}

} // namespace envpack
