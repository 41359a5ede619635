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

#include <algorithm>

namespace envpack {
namespace {

constexpr std::chrono::seconds probe_timeout(30);

void ask_driver(const GpuProbe& probe, Host& host) {
    const StepReport listing = probe.run({"devices"}, probe_timeout);
    host.driver = kernel_driver_version();
    host.driver_cuda = !listing["cuda"].empty() ? listing["cuda"]
                       : host.driver.empty()    ? ""
                                                : cuda_of_driver(host.driver);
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
    try {
        const GpuProbe probe(nullptr);
        host.glibc = major_minor(probe.run({"glibc"}, probe_timeout)["glibc"]);
        if (ask == AskDriver::yes) {
            ask_driver(probe, host);
        }
    } catch (const Error& error) {
        report::warn(error.what(), error.hint());
    }
    host.glibc = host.glibc.starts_with("2.")
                     ? host.glibc
                     : glibc_version_of(HostLibraries().find("libc.so.6").value_or(ElfFacts()));
    return host;
}

Json host_json(const Host& host) {
    Json json = static_cast<const Target&>(host);
    json.update({{"architecture", host.architecture}, {"kernel", host.kernel}, {"devices", Json::array()}});
    for (const Gpu& gpu : host.devices) {
        json["devices"].push_back(
            {{"name", gpu.name}, {"capability", gpu.capability}, {"memory", gpu.memory}});
    }
    return json;
}

std::vector<Gpu> gpus_in(const StepReport& listing) {
    std::vector<Gpu> gpus;
    for (const auto& line : listing.all("device")) {
        const std::string_view rest = after(line, " ");
        gpus.push_back({std::string(before(line, " ")), parse_number(before(rest, " ")).value_or(0),
                        std::string(after(rest, " "))});
    }
    return gpus;
}

} // namespace envpack
