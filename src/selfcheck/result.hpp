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
    Strings raised_in = {}; ///< the modules that Python's error passed through, innermost last
};

using CheckResults = std::vector<CheckResult>;

bool any_failed(const CheckResults& results);

/// `self_check` replaces {run}, {check} and {inspect} in a hint with commands that can be pasted.
constexpr const char* try_it_yourself = "try it yourself with: {run}";
constexpr const char* see_needed_dlls = "see which DLLs the bundle needs from this host with: {inspect}";

/// Turns a pass into a warning, and leaves any other status as it is.
void demote_pass(CheckResult& result);

/// Adds the libraries that the step had loaded. One that the host supplied in place of the prefix's own turns
/// a pass into a warning. A pass also says where the `checked_library`, such as "libcudnn.so", came from.
CheckResult with_libraries(CheckResult result, const StepReport& step, const std::string& prefix,
                           std::string_view checked_library = {});

} // namespace envpack
