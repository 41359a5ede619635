#include "selfcheck/self_check.hpp"

#include "base/report.hpp"
#include "selfcheck/framework_check.hpp"
#include "selfcheck/python_check.hpp"

namespace envpack {
namespace {

CheckResult check_command(const Subject& subject, const CheckOptions& options, const std::string& command,
                          size_t number) {
    const Step step = run_step(subject.activation, {"/bin/sh", "-c", command}, options.timeout);
    const std::string name = "command." + std::to_string(number);
    if (step.outcome.ok()) {
        return {name, Status::pass, command};
    }
    return {name, Status::fail, command + ": " + step.outcome.summary(5),
            "try it yourself with `envpack run`"};
}

} // namespace

CheckResults self_check(const Subject& subject, const CheckOptions& options) {
    report::step("Checking " + subject.activation.prefix);
    CheckResults gpu_results;
    const Devices devices = check_driver(subject, options, gpu_results);
    CheckResults results;
    Strings frameworks;
    if (!subject.python.empty()) {
        results.push_back(check_python(subject, options, frameworks));
    }
    const bool python_works = !results.empty() && !any_failed(results);
    for (const auto& module : subject.checks.imports) {
        results.push_back(python_works
                              ? check_import(subject, options, devices, module)
                              : CheckResult{"import." + module, Status::fail, "there is no working Python"});
    }
    for (size_t i = 0; i < subject.checks.commands.size(); ++i) {
        results.push_back(check_command(subject, options, subject.checks.commands[i], i + 1));
    }
    results.insert(results.end(), gpu_results.begin(), gpu_results.end());
    check_gpu_libraries(subject, options, devices, results);
    check_frameworks(subject, options, devices, frameworks, results);
    return results;
}

} // namespace envpack
