#include "selfcheck/python_check.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "known/cuda_errors.hpp"
#include "known/cuda_libraries.hpp"
#include "known/packages.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

/// How much of a crashed Python's output is shown.
constexpr size_t python_lines_shown = 5;

/// Names the modules and libraries that inherited search paths supplied in place of the environment's own.
CheckResult with_origins(CheckResult result, const StepReport& step, const Environment& environment,
                         std::string_view checked_library = {}) {
    const Strings foreign_modules = step.all("foreign");
    if (!foreign_modules.empty()) {
        demote_pass(result);
        result.detail += fmt::format("; PYTHONPATH supplied {}", join_some(foreign_modules));
        result.hint = "unset PYTHONPATH, or unload the module that sets it";
    }
    return with_libraries(std::move(result), step, environment.activation.prefix, checked_library);
}

/// The files on LD_LIBRARY_PATH that have the name of one of the prefix's libraries. A failed import has
/// unloaded its libraries again, so the suspects can only be found by name.
Strings shadowing_libraries(const std::string& prefix) {
    const std::string own_libraries = path::join(prefix, native_layout().libraries);
    if (!fs::is_folder(own_libraries)) {
        return {};
    }
    Strings found;
    for (const auto& folder : words(variable("LD_LIBRARY_PATH"), ":")) {
        if (path::within(folder, prefix)) {
            continue;
        }
        for (const auto& name : fs::list(own_libraries)) {
            const std::string file = path::join(folder, name);
            if (contains(name, ".so.") && fs::exists(file)) {
                found.push_back(file);
            }
        }
    }
    return found;
}

/// The exception that ended a step, or else the last lines that Python printed.
std::string python_message(const StepReport& step) {
    return step.has("error") ? step["error"] : step.outcome.last_output(python_lines_shown);
}

std::string remedy_for_missing_symbol(const std::string& prefix) {
    const std::string library_path = variable("LD_LIBRARY_PATH");
    if (library_path.empty()) {
        return "a library is older than its user needs: build again with target.host set";
    }
    const Strings suspects = shadowing_libraries(prefix);
    const std::string offered = suspects.empty() ? library_path : join_some(suspects);
    return "try without LD_LIBRARY_PATH, which offers " + offered;
}

/// Reads what Python, the loader or CUDA said of a failed step.
std::string remedy_for_python(const StepReport& step, const std::string& prefix) {
    constexpr std::string_view missing_library = ": cannot open shared object file";
    const std::string message = python_message(step);
    const std::string_view missing_module = before(after(message, "No module named '"), "'");
    if (!missing_module.empty()) {
        return remedy_for_missing_module(missing_module, native_platform());
    }
    if (contains(message, missing_library)) {
        const Strings leading_words = words(before(message, missing_library));
        return remedy_for_library(leading_words.back());
    }
    if (contains(message, "DLL load failed")) {
        return see_needed_dlls;
    }
    if (contains(message, "cannot enable executable stack")) {
        return std::string(executable_stack_remedy);
    }
    if (contains(message, "undefined symbol") || contains(message, "' not found")) {
        return remedy_for_missing_symbol(prefix);
    }
    if (step.outcome.met_illegal_instruction()) {
        return "this CPU lacks an instruction that the package uses, most often AVX";
    }
    if (step.outcome.timed_out) {
        return "if the disk is slow, give more time with --timeout";
    }
    const std::string_view cuda_remedy = remedy_for_cuda_message(message);
    return cuda_remedy.empty() ? try_it_yourself : std::string(cuda_remedy);
}

CheckResult judge_start(const StepReport& step, const Environment& environment) {
    CheckResult result{.name = "python", .status = CheckStatus::fail};
    if (!step.succeeded()) {
        result.detail = fmt::format("{} {}", environment.python, step.outcome.summary(python_lines_shown));
        result.hint = variable("PYTHONPATH").empty()
                          ? "compare this host with what the bundle needs: {inspect}"
                          : "PYTHONPATH is set; try again without it";
        return result;
    }
    if (fs::real_path(step["prefix"]) != fs::real_path(environment.activation.prefix)) {
        result.detail = fmt::format("{} takes {} for its prefix", environment.python, step["prefix"]);
        return result;
    }
    result.status = CheckStatus::pass;
    result.detail = "Python " + step["version"];
    return with_origins(std::move(result), step, environment);
}

} // namespace

StepReport run_python(const Environment& environment, const CheckOptions& options, const std::string& check,
                      const Strings& arguments) {
    Strings command{environment.python, "-c", std::string(embedded_file("python_steps.py"))};
    append(command, arguments);
    return run_step(environment.activation, check, command, options.timeout);
}

bool lacks_driver(const StepReport& step) {
    return contains(python_message(step), native_platform().driver_library);
}

CheckResult python_failure(std::string name, const StepReport& step, const Environment& environment) {
    const std::string cause =
        step.has("error") ? step["error"] : "Python " + step.outcome.summary(python_lines_shown);
    CheckResult result{.name = std::move(name),
                       .status = CheckStatus::fail,
                       .detail = cause,
                       .hint = remedy_for_python(step, environment.activation.prefix),
                       .raised_in = step.all("raised_in")};
    return with_origins(std::move(result), step, environment);
}

PythonCheck check_python(const Environment& environment, const CheckOptions& options) {
    Strings arguments{"start"};
    for (const Framework& framework : frameworks()) {
        arguments.push_back(framework.module);
        if (!framework.engine_module.empty()) {
            arguments.push_back(framework.engine_module);
        }
    }
    const StepReport step = run_python(environment, options, "python", arguments);
    PythonCheck check{.result = judge_start(step, environment)};
    if (check.result.status == CheckStatus::fail) {
        return check;
    }
    const Strings found = step.all("framework");
    for (const Framework& framework : frameworks()) {
        const bool has_engine = framework.engine_module.empty() || has(found, framework.engine_module);
        if (has(found, framework.module) && has_engine) {
            check.frameworks.push_back(&framework);
        }
    }
    return check;
}

CheckResult check_import(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         const std::string& module) {
    const std::string name = "import." + module;
    const StepReport step = run_python(environment, options, name, {"import", module});
    if (devices.absent && step.has("error") && lacks_driver(step)) {
        return {.name = name,
                .status = devices.status_without_gpu(),
                .detail = "it needs NVIDIA's driver even to be imported"};
    }
    if (!step.succeeded()) {
        return python_failure(name, step, environment);
    }
    CheckResult result{.name = name,
                       .status = CheckStatus::pass,
                       .detail = std::string(trim(module + " " + step["version"]))};
    // A module that is named after one of NVIDIA's libraries, such as cudnn, is a binding of that library.
    const std::string bound_library = fmt::format("lib{}.so", module);
    return with_origins(std::move(result), step, environment, bound_library);
}

} // namespace envpack
