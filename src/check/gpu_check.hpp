#pragma once

#include "check/self_check.hpp"

namespace envpack {

/// Adds the checks that need a device. Where there is none they are skipped, and never passed.
void check_gpus(const Subject& subject, const CheckOptions& options, CheckResults& results);

} // namespace envpack
