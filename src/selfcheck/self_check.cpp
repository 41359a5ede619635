#include "selfcheck/self_check.hpp"

#include "activate/own_command.hpp"
#include "base/report.hpp"
#include "known/windows.hpp"
#include "selfcheck/cuda_library_check.hpp"
#include "selfcheck/framework_check.hpp"
#include "selfcheck/gpu_code.hpp"
#include "selfcheck/home_check.hpp"
#include "selfcheck/python_check.hpp"

namespace envpack {
namespace {

constexpr size_t command_lines_shown = 5;

CheckResult check_command(const Environment& environment, const CheckOptions& options,
                          const std::string& command, size_t number) {
    const std::string name = "command." + std::to_string(number);
    const StepReport step = run_step(environment.activation, name, shell_words(command), options.timeout);
    if (step.outcome.ok()) {
        return {.name = name, .status = CheckStatus::pass, .detail = command};
    }
    Strings again{"run", "--prefix", environment.activation.prefix, "--"};
    append(again, native_platform().is_windows() ? Strings{"cmd", "/s", "/c", command}
                                                 : Strings{"sh", "-c", command});
    return {.name = name,
            .status = CheckStatus::fail,
            .detail = command + ": " + step.outcome.summary(command_lines_shown),
            .hint = step.outcome.lacked_a_dll() ? see_needed_dlls
                                                : "try it yourself with: " + own_command(again)};
}

/// Returns the frameworks that the environment has.
std::vector<const Framework*> check_python_and_imports(const Environment& environment,
                                                       const CheckOptions& options, const Devices& devices,
                                                       CheckResults& results) {
    PythonCheck python;
    if (!environment.python.empty()) {
        python = check_python(environment, options);
        results.push_back(python.result);
    }
    const bool python_works = !environment.python.empty() && python.result.status != CheckStatus::fail;
    for (const auto& module : environment.checks.imports) {
        if (python_works) {
            results.push_back(check_import(environment, options, devices, module));
        } else {
            results.push_back({.name = "import." + module,
                               .status = CheckStatus::fail,
                               .detail = "there is no working Python"});
        }
    }
    return python.frameworks;
}

void spell_out_commands(CheckResults& results, const std::string& prefix) {
    for (CheckResult& result : results) {
        std::string& hint = result.hint;
        if (native_platform().is_windows()) {
            hint = windows::reworded(hint);
        }
        hint = replace_all(hint, "{run}", own_command({"run", "--prefix", prefix, "--", "COMMAND"}));
        hint = replace_all(hint, "{check}", own_command({"check", "--prefix", prefix}));
        hint = replace_all(hint, "{inspect}", own_command({"inspect", "BUNDLE"}));
    }
}

} // namespace

CheckResults self_check(const Environment& installed, const CheckOptions& options) {
    const HomeCheck home(installed);
    const Environment& environment = home.environment();
    report::step("Checking " + environment.activation.prefix);
    const Strings package_folders = package_folders_of(environment, options);
    const bool is_for_gpus = has_gpu_code(environment.activation.prefix, package_folders);
    // The driver is checked first, since the imports depend on it, but is listed with the other GPU checks.
    CheckResults driver_results;
    const Devices devices = check_driver(environment, options, is_for_gpus, driver_results);
    CheckResults results;
    const auto present = check_python_and_imports(environment, options, devices, results);
    for (size_t i = 0; i < environment.checks.commands.size(); ++i) {
        results.push_back(check_command(environment, options, environment.checks.commands[i], i + 1));
    }
    if (const std::optional<CheckResult>& result = home.result()) {
        results.push_back(*result);
    }
    results.insert(results.end(), driver_results.begin(), driver_results.end());
    if (devices.wanted) {
        const LibrarySearch search(environment, options, package_folders, present);
        check_gpu_libraries(environment, options, devices, search, results);
    }
    check_frameworks(environment, options, devices, present, results);
    spell_out_commands(results, environment.activation.prefix);
    return results;
}

} // namespace envpack
