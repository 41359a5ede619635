#pragma once

#include "bundle/index.hpp"
#include "bundle/table.hpp"
#include "host/step.hpp"

namespace envpack {

struct Gpu {
    std::string capability;
    uint64_t memory = 0;
    std::string name;
};

/// This machine. What could not be learnt is empty.
struct Host : Target {
    std::string architecture;
    std::string kernel;
    std::vector<Gpu> devices;
};

enum class AskDriver { no, yes };

/// Needs no nvidia-smi. A driver that fails or hangs costs a warning, and the facts about the GPUs.
Host describe_host(AskDriver ask);
nlohmann::json host_json(const Host& host);

/// The newest version that `libc` defines symbols for, which may be a little older than libc itself.
std::string glibc_version_of(const ElfFacts& libc);

/// From the probe's "devices" step.
std::vector<Gpu> gpus_in(const StepReport& listing);

/// Whether the kernel sees an NVIDIA GPU, with or without a driver for it.
bool host_has_nvidia_device();
/// Of the kernel's module. Empty if none is loaded.
std::string kernel_driver_version();
/// From the text of /proc/driver/nvidia/version.
std::string driver_version_in(std::string_view text);

/// The libraries that this host's loader finds outside any prefix.
class HostLibraries {
public:
    HostLibraries();
    /// `folders` are searched first.
    std::optional<ElfFacts> find(const std::string& name, const Strings& folders = {}) const;

private:
    Strings m_cached; ///< the paths in ld.so.cache
};

} // namespace envpack
