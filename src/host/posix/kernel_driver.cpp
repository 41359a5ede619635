#include "host/kernel_driver.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view nvidia_pci_vendor = "0x10de";
constexpr std::string_view display_pci_class = "0x03";

/// `device` is a folder in /sys.
bool is_nvidia_gpu(const std::string& device) {
    const std::string vendor = try_read_file(device + "/vendor").value_or("");
    if (!vendor.starts_with(nvidia_pci_vendor)) {
        return false;
    }
    const std::string device_class = try_read_file(device + "/class").value_or("");
    return device_class.starts_with(display_pci_class);
}

/// Hardened hosts hide parts of /proc and /sys.
Strings visible_names(const std::string& folder) {
    try {
        return fs::list(folder);
    } catch (const Error&) {
        return {};
    }
}

} // namespace

bool host_has_nvidia_device() {
    if (fs::exists("/dev/nvidia0") || !visible_names("/proc/driver/nvidia/gpus").empty()) {
        return true;
    }
    const std::string bus = "/sys/bus/pci/devices";
    const Strings devices = visible_names(bus);
    return std::ranges::any_of(devices,
                               [&](const std::string& name) { return is_nvidia_gpu(path::join(bus, name)); });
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
    auto text = try_read_file("/sys/module/nvidia/version");
    if (!text) {
        text = try_read_file("/proc/driver/nvidia/version");
    }
    return driver_version_in(text.value_or(""));
}

} // namespace envpack
