#pragma once

#include "base/text.hpp"

namespace envpack {

/// Whether the kernel sees an NVIDIA GPU, with or without a driver for it.
bool host_has_nvidia_device();

} // namespace envpack
