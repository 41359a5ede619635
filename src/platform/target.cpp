#include "platform/target.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {

bool Inventory::has_library(std::string_view name) const {
    return std::ranges::any_of(
        libraries, [&](const std::string& file) { return file == name || before(file, ".so") == name; });
}

const Platform& Target::platform() const {
    const Platform* found = find_platform(subdir);
    return found != nullptr ? *found : platforms().front();
}

void Target::set_platform(const Platform& platform) {
    subdir = platform.subdir;
    if (platform.is_windows()) {
        glibc.clear();
    } else if (glibc.empty()) {
        glibc = Target().glibc;
    }
}

const std::string& Target::cpu_level() const {
    const CpuLevel* highest = &platform().cpu_levels.front();
    for (const CpuLevel& level : platform().cpu_levels) {
        if (std::ranges::all_of(level.features, [&](const auto& one) { return has(cpu_features, one); })) {
            highest = &level;
        }
    }
    return highest->name;
}

std::string Target::describe() const {
    std::string text = glibc.empty() ? subdir : fmt::format("{}, glibc {}", subdir, glibc);
    if (!driver.empty()) {
        text += ", driver " + driver;
    }
    if (!driver_cuda.empty()) {
        text += ", CUDA up to " + driver_cuda;
    }
    if (!gpus.empty()) {
        text += ", compute capability " + join(gpus, " and ");
    }
    return text;
}

} // namespace envpack
