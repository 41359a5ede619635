// Many libraries link CUDA's runtime statically, so that no file's name shows which driver they need.

#include "audit/needs.hpp"
#include "base/path.hpp"
#include "binary/fatbin.hpp"
#include "known/cuda_libraries.hpp"
#include "known/libraries.hpp"
#include "known/nvidia_wheels.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The oldest CUDA among a package's copies of each of NVIDIA's libraries, by its name without a version. Its
/// other files count as copies of one, under an empty name, because many packages choose among several
/// builds.
using CudaByLibrary = std::map<std::string_view, std::string>;

const Package* find_cuda_version_package(const Index& index) {
    for (const Package& package : index.packages) {
        if (package.kind == PackageKind::conda && package.name == nvidia_wheels::cuda_version_package) {
            return &package;
        }
    }
    return nullptr;
}

/// The CUDA that an ELF file was built with, or else the oldest that it can have been. Empty if nothing
/// tells.
std::string cuda_of_file(const PlannedFile& file, const Package* cuda_version) {
    const BinaryFacts& elf = *file.entry->binary;
    if (!elf.nccl_version.empty()) {
        return std::string(after(elf.nccl_version, "+cuda"));
    }
    std::string of_ptx = cuda_of_its_ptx(elf.gpu_code);
    if (!of_ptx.empty()) {
        return of_ptx;
    }
    const bool uses_cuda = !elf.gpu_code.empty() || libraries::is_gpu(known_name(file));
    if (uses_cuda && cuda_version != nullptr && file.package->kind == PackageKind::conda) {
        return major_minor(cuda_version->version);
    }
    return cuda_of_its_architectures(elf.gpu_code);
}

std::map<const Package*, CudaByLibrary> cuda_of_packages(const Plan& plan, const Package* cuda_version) {
    std::map<const Package*, CudaByLibrary> found;
    for (const PlannedFile& file : plan.files) {
        if (!file.entry->binary || !file.package->cuda.empty() || libraries::is_decoy(file.path)) {
            continue;
        }
        const std::string cuda = cuda_of_file(file, cuda_version);
        if (cuda.empty()) {
            continue;
        }
        const std::string_view name = known_name(file);
        const std::string_view key = libraries::is_gpu(name) ? libraries::unversioned(name) : "";
        std::string& oldest = found[file.package][key];
        if (oldest.empty() || compare_versions(cuda, oldest) < 0) {
            oldest = cuda;
        }
    }
    return found;
}

/// Whether every driver that runs the CUDA `other` runs `cuda` too.
bool is_covered_by(std::string_view cuda, std::string_view other) {
    if (has_minor_version_compatibility(cuda)) {
        return compare_versions(before(cuda, "."), other) <= 0;
    }
    return compare_versions(cuda, other) <= 0;
}

/// A wheel that only came along, as NCCL does with XGBoost, may never be used. So may any other GPU code.
CudaDemand demand_of(const Package& package, const CudaByLibrary& versions, bool is_any_required) {
    std::string newest;
    for (const auto& [library, cuda] : versions) {
        if (!library.empty() && compare_versions(cuda, newest) > 0) {
            newest = cuda;
        }
    }
    if (newest.empty()) {
        return {.version = versions.begin()->second, .package = &package, .is_required = false};
    }
    const bool is_the_only_cuda = package.kind == PackageKind::conda && !is_any_required;
    return {.version = newest, .package = &package, .is_required = package.requested || is_the_only_cuda};
}

/// Leaves out one that would only repeat another, unless the user asked for its package by name.
void add_demand(std::vector<CudaDemand>& demands, const CudaDemand& demand) {
    const bool is_named = demand.is_required && demand.package->requested;
    for (CudaDemand& other : demands) {
        if (!is_covered_by(demand.version, other.version)) {
            continue;
        }
        if (other.package == demand.package && is_covered_by(other.version, demand.version)) {
            other.is_required = other.is_required || demand.is_required;
            return;
        }
        if (!is_named && (other.is_required || !demand.is_required)) {
            return;
        }
    }
    demands.push_back(demand);
}

/// By its own word, else by a name such as libnccl.so.2.27.3, and else by its package.
std::string nccl_version_of(const PlannedFile& file) {
    const std::string& stated = file.entry->binary->nccl_version;
    if (!stated.empty()) {
        return std::string(before(stated, "+"));
    }
    const std::string_view in_name = after(known_name(file), ".so.");
    if (contains(in_name, ".") || !contains(file.package->name, nccl_memory_pool.package)) {
        return std::string(in_name);
    }
    return file.package->version;
}

void add_driver_calls(const Plan& plan, RuntimeNeeds& needs) {
    std::set<const Package*> seen;
    for (const PlannedFile& file : plan.files) {
        if (!file.entry->binary || !nvidia_wheels::is_nccl(known_name(file)) ||
            libraries::is_decoy(file.path)) {
            continue;
        }
        const std::string version = nccl_version_of(file);
        if (compare_versions(version, nccl_memory_pool.from_version) >= 0 &&
            seen.insert(file.package).second) {
            needs.driver_calls.push_back(
                {.call = nccl_memory_pool, .version = version, .package = file.package});
        }
    }
}

} // namespace

void add_driver_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    const Package* cuda_version = find_cuda_version_package(index);
    const bool is_any_required = std::ranges::any_of(needs.cuda, &CudaDemand::is_required);
    for (const auto& [package, versions] : cuda_of_packages(plan, cuda_version)) {
        add_demand(needs.cuda, demand_of(*package, versions, is_any_required));
    }
    // Without a framework or one of NVIDIA's libraries, it may only have come along with a package for the
    // CPU.
    if (cuda_version != nullptr && cuda_version->requested) {
        add_demand(
            needs.cuda,
            {.version = major_minor(cuda_version->version), .package = cuda_version, .is_required = true});
    }
    add_driver_calls(plan, needs);
}

} // namespace envpack
