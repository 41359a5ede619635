#include "check/python_check.hpp"

#include "base/embedded.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "check/step.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

Step run_python(const Subject& subject, const CheckOptions& options, const Strings& arguments) {
    Strings command{subject.python, "-c", std::string(embedded::python_steps())};
    append(command, arguments);
    return run_step(subject.activation, command, options.timeout);
}

/// Names the modules that an inherited PYTHONPATH supplied in place of the environment's own.
CheckResult with_intruders(CheckResult result, const Step& step) {
    if (const Strings intruders = step.all("foreign"); !intruders.empty()) {
        result.status = result.status == Status::pass ? Status::warn : result.status;
        result.detail += fmt::format("; PYTHONPATH supplied {}", join_some(intruders));
        result.hint = "unset PYTHONPATH, or unload the module that sets it";
    }
    return result;
}

std::string cause_of(const Step& step) {
    return step["error"].empty() ? "Python " + step.outcome.summary(5) : step["error"];
}

} // namespace

CheckResult check_python(const Subject& subject, const CheckOptions& options) {
    const Step step = run_python(subject, options, {"start"});
    if (!step.outcome.ok() || step["prefix"].empty()) {
        return {"python", Status::fail, fmt::format("{} {}", subject.python, step.outcome.summary(5)),
                variable("PYTHONPATH").empty()
                    ? "compare this host with what `envpack inspect` says that the bundle needs"
                    : "PYTHONPATH is set; try again without it"};
    }
    if (fs::real_path(step["prefix"]) != fs::real_path(subject.activation.prefix)) {
        return {"python", Status::fail,
                fmt::format("{} takes {} for its prefix", subject.python, step["prefix"])};
    }
    return with_intruders({"python", Status::pass, "Python " + step["version"]}, step);
}

CheckResult check_import(const Subject& subject, const CheckOptions& options, const std::string& module) {
    const Step step = run_python(subject, options, {"import", module});
    if (!step.outcome.ok() || step["done"].empty()) {
        return with_intruders(
            {"import." + module, Status::fail, cause_of(step),
             fmt::format("for the whole error: envpack run --prefix DIR -- python -c 'import {}'", module)},
            step);
    }
    return with_intruders(
        {"import." + module, Status::pass, std::string(trim(module + " " + step["version"]))}, step);
}

} // namespace envpack
