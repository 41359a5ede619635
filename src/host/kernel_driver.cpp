#include "host/kernel_driver.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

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

} // namespace envpack
