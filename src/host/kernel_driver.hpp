#pragma once

#include <string>
#include <string_view>

/// What the kernel tells of NVIDIA's devices and driver, with no call to the driver itself.
namespace envpack {

/// Whether the kernel sees an NVIDIA GPU, with or without a driver for it.
bool host_has_nvidia_device();
/// Of the kernel's module. Empty if none is loaded.
std::string kernel_driver_version();
/// From the text of /proc/driver/nvidia/version.
std::string driver_version_in(std::string_view text);

} // namespace envpack
