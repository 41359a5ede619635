#pragma once

#include "selfcheck/gpu_check.hpp"

namespace envpack {

/// Runs one of python_steps.py.
Step run_python(const Subject& subject, const CheckOptions& options, const Strings& arguments);

/// The result for such a step that went wrong, with the remedy if one is known.
CheckResult python_failure(std::string name, const Step& step, const Subject& subject);

/// Python starts, and takes the prefix for its own. Also finds the frameworks that it has.
CheckResult check_python(const Subject& subject, const CheckOptions& options, Strings& frameworks);

CheckResult check_import(const Subject& subject, const CheckOptions& options, const Devices& devices,
                         const std::string& module);

} // namespace envpack
