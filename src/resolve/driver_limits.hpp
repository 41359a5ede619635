#pragma once

#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

/// What the target's driver and GPUs mean for a conda solve, beyond what the packages' own metadata says.
namespace envpack {

/// A package that must be older than some version, if the solution has it.
struct VersionLimit {
    std::string name;
    std::string below;
};

/// For a driver that runs CUDA up to `driver_cuda`, which is empty if it is new enough.
std::vector<VersionLimit> limits_for_server(const Target& target, std::string_view driver_cuda);

/// The newest cuda-compat that works on the target's driver. Empty if none is known.
std::string_view newest_compat_for_target(const Target& target);
bool asks_for_cuda_compat(const Manifest& manifest);
/// The CUDA that the target's driver runs with the cuda-compat among these pins. Its own, if that is no help.
std::string cuda_with_compat(const Target& target, const std::vector<CondaPin>& pins);

} // namespace envpack
