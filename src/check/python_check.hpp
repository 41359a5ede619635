#pragma once

#include "check/self_check.hpp"

namespace envpack {

/// Python starts, and takes the prefix for its own.
CheckResult check_python(const Subject& subject, const CheckOptions& options);
CheckResult check_import(const Subject& subject, const CheckOptions& options, const std::string& module);

} // namespace envpack
