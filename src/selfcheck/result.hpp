#pragma once

#include "host/step.hpp"

namespace envpack {

enum class CheckStatus { pass, warn, fail, skip };

/// One line of the self-check. The names of those that need a device start with "gpu.".
struct CheckResult {
    std::string name;
    CheckStatus status = CheckStatus::fail;
    std::string detail;
    std::string hint = {};
    Strings libraries = {}; ///< NVIDIA's, as really loaded
};

using CheckResults = std::vector<CheckResult>;

bool any_failed(const CheckResults& results);

/// Adds the libraries that the step had loaded. One that the host supplied in place of the prefix's own turns
/// a pass into a warning.
CheckResult with_libraries(CheckResult result, const StepReport& step, const std::string& prefix);

} // namespace envpack
