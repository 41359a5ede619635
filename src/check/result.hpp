#pragma once

#include <string>
#include <vector>

namespace envpack {

enum class Status { pass, warn, fail, skip };

/// One line of the self-check. The names of those that need a device start with "gpu.".
struct CheckResult {
    std::string name;
    Status status = Status::fail;
    std::string detail;
    std::string hint = {};
};
using CheckResults = std::vector<CheckResult>;

} // namespace envpack
