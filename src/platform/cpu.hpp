#pragma once

#include "base/text.hpp"

namespace envpack {

/// The features of this machine's CPU that packages are known to depend on, as /proc/cpuinfo names them.
Strings native_cpu_features();

} // namespace envpack
