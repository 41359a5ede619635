#include "host/host.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "binary/elf.hpp"
#include "host/gpu_probe.hpp"
#include "known/drivers.hpp"

#include <algorithm>

#include <sys/utsname.h>

namespace envpack {
namespace {

constexpr std::chrono::seconds probe_timeout(30);

/// Hardened hosts hide parts of /proc and /sys.
Strings visible_names(const std::string& folder) {
    try {
        return fs::list(folder);
    } catch (const Error&) {
        return {};
    }
}

Strings cpu_features() {
    Strings features;
    const auto add = [&](const char* name, int present) {
        append(features, present != 0 ? Strings{name} : Strings());
    };
    add("sse2", __builtin_cpu_supports("sse2"));
    add("sse4_2", __builtin_cpu_supports("sse4.2"));
    add("avx", __builtin_cpu_supports("avx"));
    add("avx2", __builtin_cpu_supports("avx2"));
    add("fma", __builtin_cpu_supports("fma"));
    add("avx512f", __builtin_cpu_supports("avx512f"));
    return features;
}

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
    utsname names{};
    uname(&names);
    Host host;
    host.architecture = names.machine;
    host.kernel = names.release;
    host.cpu_features = cpu_features();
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

std::string glibc_version_of(const ElfFacts& libc) {
    std::string newest;
    for (const auto& version : libc.versions_defined) {
        if (version.starts_with("GLIBC_2.") && compare_versions(after(version, "_"), newest) > 0) {
            newest = after(version, "_");
        }
    }
    return newest;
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

bool host_has_nvidia_device() {
    if (fs::exists("/dev/nvidia0") || !visible_names("/proc/driver/nvidia/gpus").empty()) {
        return true;
    }
    const std::string bus = "/sys/bus/pci/devices";
    const Strings devices = visible_names(bus);
    return std::any_of(devices.begin(), devices.end(), [&](const std::string& device) {
        const std::string folder = path::join(bus, device);
        return try_read_file(folder + "/vendor").value_or("").starts_with("0x10de") &&
               try_read_file(folder + "/class").value_or("").starts_with("0x03");
    });
}

std::string driver_version_in(std::string_view text) {
    for (auto& word : words(before(text, "\n"))) {
        if (contains(word, ".") && word.find_first_not_of("0123456789.") == std::string::npos) {
            return std::move(word);
        }
    }
    return {};
}

std::string kernel_driver_version() {
    const auto text = try_read_file("/sys/module/nvidia/version");
    return driver_version_in(text ? *text : try_read_file("/proc/driver/nvidia/version").value_or(""));
}

HostLibraries::HostLibraries()
    : m_cached(words(try_read_file("/etc/ld.so.cache").value_or(""), std::string_view("\0", 1))) {}

std::optional<ElfFacts> HostLibraries::find(const std::string& name, const Strings& folders) const {
    Strings candidates = folders;
    append(candidates, words(variable("LD_LIBRARY_PATH"), ":;"));
    for (const auto& cached : m_cached) {
        if (cached.ends_with("/" + name)) { // the table's last bytes may run into the first string
            candidates.emplace_back(path::parent(cached.substr(cached.find('/'))));
        }
    }
    append(candidates, {"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib",
                        "/usr/lib"});
    for (const auto& folder : candidates) {
        try {
            if (const std::string file = path::join(folder, name); fs::exists(file)) {
                if (auto facts = read_elf(File::open(file))) {
                    return facts;
                }
            }
        } catch (const Error&) {
            continue; // the loader passes over what it cannot read, too
        }
    }
    return std::nullopt;
}

} // namespace envpack
