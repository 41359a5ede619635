#include "selfcheck/self_check.hpp"

#include "base/report.hpp"
#include "selfcheck/framework_check.hpp"
#include "selfcheck/python_check.hpp"

namespace envpack {
namespace {

CheckResult check_command(const Environment& environment, const CheckOptions& options,
                          const std::string& command, size_t number) {
    const StepReport step = run_step(environment.activation, {"/bin/sh", "-c", command}, options.timeout);
    const std::string name = "command." + std::to_string(number);
    if (step.outcome.ok()) {
        return {name, CheckStatus::pass, command};
    }
    return {name, CheckStatus::fail, command + ": " + step.outcome.summary(5),
            "try it yourself with `envpack run`"};
}

} // namespace

CheckResults self_check(const Environment& environment, const CheckOptions& options) {
    report::step("Checking " + environment.activation.prefix);
    CheckResults gpu_results;
    const Devices devices = check_driver(environment, options, gpu_results);
    CheckResults results;
    std::vector<const Framework*> present;
    if (!environment.python.empty()) {
        results.push_back(check_python(environment, options, present));
    }
    const bool python_works = !results.empty() && !any_failed(results);
    for (const auto& module : environment.checks.imports) {
        results.push_back(
            python_works ? check_import(environment, options, devices, module)
                         : CheckResult{"import." + module, CheckStatus::fail, "there is no working Python"});
    }
    for (size_t i = 0; i < environment.checks.commands.size(); ++i) {
        results.push_back(check_command(environment, options, environment.checks.commands[i], i + 1));
    }
    results.insert(results.end(), gpu_results.begin(), gpu_results.end());
    check_gpu_libraries(environment, options, devices, results);
    check_frameworks(environment, options, devices, present, results);
    return results;
}

} // namespace envpack
