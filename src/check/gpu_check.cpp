#include "check/gpu_check.hpp"

#include "base/embedded.hpp"
#include "base/temp_program.hpp"
#include "check/host.hpp"
#include "check/step.hpp"

#include <fmt/core.h>

namespace envpack {
namespace {

bool succeeded(const Step& step) {
    return step.outcome.ok() && !step["done"].empty();
}

std::string cause_of(const Step& step) {
    if (!step["status"].empty()) {
        return fmt::format("{} returned {}", step["call"], step["status"]);
    }
    if (step["opened"].empty() && !step["missing"].empty()) {
        return step["missing"];
    }
    return step["error"].empty() ? fmt::format("{} {}", step["call"], step.outcome.summary(3))
                                 : step["error"];
}

/// No driver, a link-time stub (34) or no device (100): what a login node looks like.
bool found_nothing(const Step& step) {
    return succeeded(step) || !step["missing"].empty() || step["status"] == "34" || step["status"] == "100";
}

} // namespace

void check_gpus(const Subject& subject, const CheckOptions& options, CheckResults& results) {
    const TempProgram probe(embedded::gpu_probe());
    const Step listing = run_step(subject.activation, {probe.path(), "devices"}, options.timeout);
    const Strings devices = listing.all("device");
    if (!succeeded(listing) || devices.empty()) {
        const bool absent = found_nothing(listing) && !host_has_nvidia_device();
        const Status status = absent && !options.require_gpu ? Status::skip : Status::fail;
        const std::string cause = absent               ? "this host has no NVIDIA device"
                                  : succeeded(listing) ? "the driver lists no device"
                                                       : cause_of(listing);
        results.push_back({"gpu.driver", status, cause,
                           absent ? "run `envpack check` again on a node with a GPU"
                                  : "see whether nvidia-smi works here"});
        results.push_back({"gpu.kernel", absent ? status : Status::skip, "no GPU to run it on"});
        return;
    }
    results.push_back({"gpu.driver", Status::pass,
                       fmt::format("CUDA {}, {}", listing["cuda"], counted(devices.size(), "GPU"))});
    for (size_t i = 0; i < devices.size(); ++i) {
        const Step step =
            run_step(subject.activation, {probe.path(), "kernel", std::to_string(i)}, options.timeout);
        const std::string device = fmt::format("GPU {} ({})", i, after(after(devices[i], " "), " "));
        results.push_back(
            {fmt::format("gpu.kernel.{}", i), succeeded(step) ? Status::pass : Status::fail,
             fmt::format("{}: {}", device, succeeded(step) ? "computed the right values" : cause_of(step))});
    }
}

} // namespace envpack
