#pragma once

#include "host/step.hpp"
#include "platform/target.hpp"

#include <nlohmann/json_fwd.hpp>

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

/// Needs no nvidia-smi. If the driver fails or hangs, this warns and leaves the GPUs unknown.
Host describe_host(AskDriver ask);
nlohmann::json host_json(const Host& host);

/// From the probe's "devices" step.
std::vector<Gpu> gpus_in(const StepReport& listing);

} // namespace envpack
