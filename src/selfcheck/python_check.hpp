#pragma once

#include "known/frameworks.hpp"
#include "selfcheck/gpu_check.hpp"

namespace envpack {

/// Runs one of python_steps.py.
StepReport run_python(const Environment& environment, const CheckOptions& options, const Strings& arguments);

/// Whether such a step failed because it could not load NVIDIA's driver.
bool lacks_driver(const StepReport& step);
/// The result for such a step that went wrong, with the remedy if one is known.
CheckResult python_failure(std::string name, const StepReport& step, const Environment& environment);

/// Python starts, and takes the prefix for its own. Also finds the frameworks that it has.
CheckResult check_python(const Environment& environment, const CheckOptions& options,
                         std::vector<const Framework*>& present);

CheckResult check_import(const Environment& environment, const CheckOptions& options, const Devices& devices,
                         const std::string& module);

} // namespace envpack
