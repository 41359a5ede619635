#include "selfcheck/python_check.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "host/gpu_probe.hpp"
#include "known/packages.hpp"

namespace envpack {
namespace {

/// Names the modules and libraries that inherited search paths supplied in place of the environment's own.
CheckResult with_intruders(CheckResult result, const StepReport& step, const Environment& environment) {
    if (const Strings intruders = step.all("foreign"); !intruders.empty()) {
        result.status = result.status == CheckStatus::pass ? CheckStatus::warn : result.status;
        result.detail += fmt::format("; PYTHONPATH supplied {}", join_some(intruders));
        result.hint = "unset PYTHONPATH, or unload the module that sets it";
    }
    return with_libraries(std::move(result), step, environment.activation.prefix);
}

/// A failed import has unloaded its libraries again, so the suspects are found by name.
Strings shadowing_libraries(const std::string& prefix) {
    Strings found;
    for (const auto& folder : words(variable("LD_LIBRARY_PATH"), ":")) {
        for (const auto& name : path::within(folder, prefix) || !fs::is_folder(prefix + "/lib")
                                    ? Strings()
                                    : fs::list(prefix + "/lib")) {
            append(found, contains(name, ".so.") && fs::exists(path::join(folder, name))
                              ? Strings{path::join(folder, name)}
                              : Strings());
        }
    }
    return found;
}

/// Python's own words for why a step failed.
std::string cause_of(const StepReport& step) {
    return step["error"].empty() ? "Python " + step.outcome.summary(5) : step["error"];
}

std::string remedy_for_import(const std::string& error, const StepReport& step, const std::string& prefix) {
    if (const std::string module(before(after(error, "No module named '"), "'")); !module.empty()) {
        const std::string_view top = module.starts_with("google") ? "google.protobuf" : before(module, ".");
        return fmt::format("add {} to the environment, and make the bundle again",
                           package_of_module(top).empty() ? fmt::format("the package that has {}", module)
                                                          : package_of_module(top));
    }
    if (contains(error, ": cannot open shared object file")) {
        return remedy_for_library(words(before(error, ": cannot open shared object file")).back());
    }
    if (contains(error, "cannot enable executable stack")) {
        return std::string(executable_stack_remedy);
    }
    if (contains(error, "undefined symbol") || contains(error, "' not found")) {
        const Strings suspects = shadowing_libraries(prefix);
        return !variable("LD_LIBRARY_PATH").empty()
                   ? fmt::format("try without LD_LIBRARY_PATH, which offers {}",
                                 suspects.empty() ? variable("LD_LIBRARY_PATH") : join_some(suspects))
                   : "a library is older than its user needs: build again with target.host set";
    }
    if (step.outcome.met_illegal_instruction()) {
        return "this CPU lacks an instruction that the package uses, most often AVX";
    }
    return step.outcome.timed_out ? "if the disk is slow, give more time with --timeout" : remedy_for(error);
}

} // namespace

StepReport run_python(const Environment& environment, const CheckOptions& options, const Strings& arguments) {
    Strings command{environment.python, "-c", std::string(embedded_file("python_steps.py"))};
    append(command, arguments);
    return run_step(environment.activation, command, options.timeout);
}

bool lacks_driver(const StepReport& step) {
    return contains(cause_of(step), "libcuda.so.1");
}

CheckResult python_failure(std::string name, const StepReport& step, const Environment& environment) {
    const std::string cause = cause_of(step);
    const std::string hint = remedy_for_import(cause, step, environment.activation.prefix);
    return with_intruders({std::move(name), CheckStatus::fail, cause,
                           hint.empty() ? "try it yourself with `envpack run`" : hint},
                          step, environment);
}

CheckResult check_python(const Environment& environment, const CheckOptions& options,
                         std::vector<const Framework*>& present) {
    Strings arguments{"start"};
    for (const Framework& framework : frameworks()) {
        arguments.push_back(framework.module);
    }
    const StepReport step = run_python(environment, options, arguments);
    if (!step.succeeded()) {
        return {"python", CheckStatus::fail,
                fmt::format("{} {}", environment.python, step.outcome.summary(5)),
                variable("PYTHONPATH").empty()
                    ? "compare this host with what `envpack inspect` says that the bundle needs"
                    : "PYTHONPATH is set; try again without it"};
    }
    if (fs::real_path(step["prefix"]) != fs::real_path(environment.activation.prefix)) {
        return {"python", CheckStatus::fail,
                fmt::format("{} takes {} for its prefix", environment.python, step["prefix"])};
    }
    for (const Framework& framework : frameworks()) {
        if (has(step.all("framework"), framework.module)) {
            present.push_back(&framework);
        }
    }
    return with_intruders({"python", CheckStatus::pass, "Python " + step["version"]}, step, environment);
}

CheckResult check_import(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         const std::string& module) {
    const StepReport step = run_python(environment, options, {"import", module});
    if (devices.absent && contains(step["error"], "libcuda.so.1")) {
        return {"import." + module, options.require_gpu ? CheckStatus::fail : CheckStatus::skip,
                "it needs NVIDIA's driver even to be imported"};
    }
    if (!step.succeeded()) {
        return python_failure("import." + module, step, environment);
    }
    return with_intruders(
        {"import." + module, CheckStatus::pass, std::string(trim(module + " " + step["version"]))}, step,
        environment);
}

} // namespace envpack
