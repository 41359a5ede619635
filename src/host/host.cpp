#include "host/host.hpp"

#include "base/json.hpp"
#include "base/report.hpp"
#include "base/system.hpp"
#include "bundle/index.hpp"
#include "host/gpu_probe.hpp"
#include "host/host_libraries.hpp"
#include "host/kernel_driver.hpp"
#include "known/drivers.hpp"
#include "platform/cpu.hpp"

namespace envpack {
namespace {

constexpr std::chrono::seconds probe_timeout(30);

void ask_driver(const GpuProbe& probe, Host& host) {
    const StepReport listing = probe.run({"devices"}, probe_timeout);
    host.driver = kernel_driver_version();
    if (listing.has("cuda")) {
        host.driver_cuda = listing["cuda"];
    } else if (!host.driver.empty()) {
        host.driver_cuda = cuda_of_driver(host.driver);
    }
    host.devices = gpus_in(listing);
    for (const Gpu& gpu : host.devices) {
        add_unique(host.gpus, gpu.capability);
    }
    if (!listing.succeeded() && !means_no_device(listing)) {
        const Diagnosis diagnosis = diagnose(listing);
        report::warn("the NVIDIA driver does not answer, so the GPUs are unknown: " + diagnosis.cause,
                     diagnosis.hint);
    }
}

} // namespace

Host describe_host(AskDriver ask) {
    Host host;
    host.subdir = native_platform().subdir;
    host.architecture = system_info::machine();
    host.kernel = system_info::kernel_release();
    host.cpu_features = native_cpu_features();
    host.glibc.clear();
    const bool has_glibc = !native_platform().is_windows();
    try {
        if (has_glibc) {
            host.glibc = major_minor(GpuProbe(nullptr).run({"glibc"}, probe_timeout)["glibc"]);
        }
        if (ask == AskDriver::yes) {
            ask_driver(GpuProbe(nullptr), host);
        }
    } catch (const Error& error) {
        report::warn(error.what(), error.hint());
    }
    if (has_glibc && !host.glibc.starts_with("2.")) { // the probe could not tell
        host.glibc = glibc_version_of(HostLibraries().libc());
    }
    return host;
}

Json host_json(const Host& host) {
    Json json = static_cast<const Target&>(host);
    json.update({{"architecture", host.architecture}, {"kernel", host.kernel}, {"devices", Json::array()}});
    if (host.inventory) {
        json["libraries"] = host.inventory->libraries;
        json["programs"] = host.inventory->programs;
    }
    for (const Gpu& gpu : host.devices) {
        json["devices"].push_back(
            {{"name", gpu.name}, {"capability", gpu.capability}, {"memory", gpu.memory}});
    }
    return json;
}

std::vector<Gpu> gpus_in(const StepReport& listing) {
    std::vector<Gpu> gpus;
    for (const auto& line : listing.all("device")) {
        // The line reads "CAPABILITY MEMORY NAME", and the name may have blanks.
        const std::string_view memory_and_name = after(line, " ");
        gpus.push_back({.capability = std::string(before(line, " ")),
                        .memory = parse_number(before(memory_and_name, " ")).value_or(0),
                        .name = std::string(after(memory_and_name, " "))});
    }
    return gpus;
}

} // namespace envpack
