#pragma once

#include "base/text.hpp"

namespace envpack {

enum class Severity { warning, refusal };

/// A reason why an environment may not, or cannot, run on a machine.
struct Finding {
    std::string check; ///< the name that --allow takes
    Severity severity = Severity::warning;
    std::string message;
    std::string hint;
};
using Findings = std::vector<Finding>;

/// Every name that --allow takes.
const Strings& refusal_names();

/// Warns of doubts and of what is `allowed`. Any other finding ends `action` with `Exit::unsuited`.
void enforce(const Findings& findings, const Strings& allowed, std::string_view action);

} // namespace envpack
