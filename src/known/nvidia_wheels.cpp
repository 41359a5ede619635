#include "known/nvidia_wheels.hpp"

#include "base/text.hpp"
#include "known/libraries.hpp"
#include "known/windows.hpp"

#include <algorithm>
#include <array>

namespace envpack::nvidia_wheels {

bool is_nvidia_package(std::string_view package) {
    return package.starts_with("nvidia-");
}

bool is_opened_by_siblings(std::string_view name) {
    constexpr std::array families{"libcudnn", "libcublas", "libnvrtc", "libnvJitLink"};
    return std::any_of(families.begin(), families.end(),
                       [&](const char* family) { return name.starts_with(family); });
}

bool is_nccl(std::string_view name) {
    return libraries::unversioned(name) == "libnccl.so";
}

bool is_for_windows(std::string_view name) {
    return name.ends_with(".dll") && libraries::is_gpu(windows::linux_name(name));
}

bool is_part_of(std::string_view name, std::string_view library) {
    const std::string_view stem = before(library, ".so");
    const bool has_parts = stem == "libcudnn" || stem == "libnvrtc";
    return has_parts && name.starts_with(stem);
}

} // namespace envpack::nvidia_wheels
