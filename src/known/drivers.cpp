#include "known/drivers.hpp"

#include <array>

#include <fmt/core.h>

namespace envpack {
namespace {

struct Release {
    std::string_view cuda;
    std::string_view branch; ///< of the driver that shipped with it
};

/// Oldest first.
constexpr auto releases = std::to_array<Release>({
    {.cuda = "8.0", .branch = "367"},  {.cuda = "9.0", .branch = "384"},  {.cuda = "9.1", .branch = "390"},
    {.cuda = "9.2", .branch = "396"},  {.cuda = "10.0", .branch = "410"}, {.cuda = "10.1", .branch = "418"},
    {.cuda = "10.2", .branch = "440"}, {.cuda = "11.0", .branch = "450"}, {.cuda = "11.1", .branch = "455"},
    {.cuda = "11.2", .branch = "460"}, {.cuda = "11.3", .branch = "465"}, {.cuda = "11.4", .branch = "470"},
    {.cuda = "11.5", .branch = "495"}, {.cuda = "11.6", .branch = "510"}, {.cuda = "11.7", .branch = "515"},
    {.cuda = "11.8", .branch = "520"}, {.cuda = "12.0", .branch = "525"}, {.cuda = "12.1", .branch = "530"},
    {.cuda = "12.2", .branch = "535"}, {.cuda = "12.3", .branch = "545"}, {.cuda = "12.4", .branch = "550"},
    {.cuda = "12.5", .branch = "555"}, {.cuda = "12.6", .branch = "560"}, {.cuda = "12.8", .branch = "570"},
    {.cuda = "12.9", .branch = "575"}, {.cuda = "13.0", .branch = "580"}, {.cuda = "13.1", .branch = "590"},
    {.cuda = "13.2", .branch = "595"},
});
/// Those that `cuda_of_driver` must not see. New ones go here.
constexpr auto later_releases = std::to_array<Release>({
    {.cuda = "12.7", .branch = "565"},
    {.cuda = "13.3", .branch = "610"},
    {.cuda = "13.4", .branch = "615"},
});
constexpr std::string_view cuda_before_releases = "7.5";

struct PtxRelease {
    std::string_view isa;
    std::string_view cuda;
};

/// From PTX 7 on, PTX x.y came with CUDA (x + 4).y. These are the older versions, and the exceptions.
constexpr auto irregular_ptx = std::to_array<PtxRelease>({
    {.isa = "5.0", .cuda = "8.0"},
    {.isa = "6.0", .cuda = "9.0"},
    {.isa = "6.1", .cuda = "9.1"},
    {.isa = "6.2", .cuda = "9.2"},
    {.isa = "6.3", .cuda = "10.0"},
    {.isa = "6.4", .cuda = "10.1"},
    {.isa = "6.5", .cuda = "10.2"},
    {.isa = "8.6", .cuda = "12.7"},
    {.isa = "8.7", .cuda = "12.8"},
    {.isa = "8.8", .cuda = "12.9"},
});
constexpr uint64_t first_regular_ptx = 7;
constexpr uint64_t cuda_major_above_ptx = 4;

/// The oldest compute capability that CUDA supports, from one version on.
struct OldestGpu {
    std::string_view from_cuda;
    std::string_view capability;
};

constexpr auto oldest_gpus = std::to_array<OldestGpu>({
    {.from_cuda = "11", .capability = "3.5"},
    {.from_cuda = "12", .capability = "5.0"},
    {.from_cuda = "13", .capability = "7.5"},
});

struct CudaRange {
    std::string_view from_capability;
    std::string_view versions;
};

/// Newest first.
constexpr auto cuda_ranges = std::to_array<CudaRange>({
    {.from_capability = "10.0", .versions = "12.8 or later"},
    {.from_capability = "9.0", .versions = "11.8 or later"},
    {.from_capability = "8.0", .versions = "11.0 or later"},
    {.from_capability = "7.5", .versions = "10.0 or later"},
    {.from_capability = "5.0", .versions = "12.9 or older"},
    {.from_capability = "3.5", .versions = "11.8 or older"},
});

struct Precision {
    std::string_view name;
    std::string_view from_capability;
};

constexpr auto mixed_precisions = std::to_array<Precision>({
    {.name = "fp16", .from_capability = first_mixed_precision_capability},
    {.name = "bf16", .from_capability = "8.0"},
    {.name = "tf32", .from_capability = "8.0"},
    {.name = "fp8", .from_capability = "8.9"},
});

} // namespace

std::string cuda_of_driver(std::string_view driver) {
    std::string_view cuda = cuda_before_releases;
    for (const Release& release : releases) {
        if (compare_versions(driver, release.branch) >= 0) {
            cuda = release.cuda;
        }
    }
    return std::string(cuda);
}

std::string newest_cuda_of_driver(std::string_view driver) {
    std::string cuda = cuda_of_driver(driver);
    for (const Release& release : later_releases) {
        if (compare_versions(driver, release.branch) >= 0 && compare_versions(release.cuda, cuda) > 0) {
            cuda = release.cuda;
        }
    }
    return cuda;
}

bool is_unknown_driver(std::string_view driver) {
    return compare_versions(before(driver, "."), later_releases.back().branch) > 0;
}

std::string branch_of_cuda(std::string_view cuda) {
    std::vector<Release> all(releases.begin(), releases.end());
    all.insert(all.end(), later_releases.begin(), later_releases.end());
    std::string_view oldest;
    for (const Release& release : all) {
        const bool has_it = compare_versions(release.cuda, major_minor(cuda)) >= 0;
        if (has_it && (oldest.empty() || compare_versions(release.branch, oldest) < 0)) {
            oldest = release.branch;
        }
    }
    return std::string(oldest);
}

bool has_minor_version_compatibility(std::string_view cuda) {
    return compare_versions(cuda, "11") >= 0;
}

std::string oldest_driver_for(std::string_view cuda) {
    // The first drivers of branch 450 run only CUDA 11.0.
    if (compare_versions(cuda, "11.1") >= 0 && compare_versions(cuda, "12") < 0) {
        return "450.80.02";
    }
    return branch_of_cuda(has_minor_version_compatibility(cuda) ? before(cuda, ".") : cuda);
}

std::string cuda_of_ptx(std::string_view isa) {
    for (const PtxRelease& release : irregular_ptx) {
        if (isa == release.isa) {
            return std::string(release.cuda);
        }
    }
    const uint64_t major = parse_number(before(isa, ".")).value_or(0);
    if (major < first_regular_ptx) {
        return std::string(cuda_before_releases);
    }
    return fmt::format("{}.{}", major + cuda_major_above_ptx, after(isa, "."));
}

std::string_view first_cuda_with(uint64_t architecture, bool is_specific) {
    constexpr uint64_t ampere = 80;
    constexpr uint64_t blackwell = 100;
    constexpr uint64_t thor = 110;
    if (architecture == thor) {
        return "13";
    }
    if (architecture >= blackwell || is_specific) {
        return "12";
    }
    return architecture >= ampere ? "11" : "";
}

bool has_dropped(std::string_view cuda, std::string_view capability) {
    for (const OldestGpu& oldest : oldest_gpus) {
        if (compare_versions(cuda, oldest.from_cuda) >= 0 &&
            compare_versions(capability, oldest.capability) < 0) {
            return true;
        }
    }
    return false;
}

std::string cuda_range_for(std::string_view capability) {
    for (const CudaRange& range : cuda_ranges) {
        if (compare_versions(capability, range.from_capability) >= 0) {
            return fmt::format("CUDA {}", range.versions);
        }
    }
    return "CUDA 10.2 or older";
}

std::string first_cuda_for(std::string_view capability) {
    const std::string range = cuda_range_for(capability);
    return range.ends_with("or later") ? words(range).at(1) : "";
}

bool may_not_unpack_gpu_code(std::string_view driver_cuda) {
    return before(driver_cuda, ".") == "12" && compare_versions(driver_cuda, "12.4") < 0;
}

Strings mixed_precisions_of(std::string_view capability) {
    Strings names;
    for (const Precision& precision : mixed_precisions) {
        if (compare_versions(capability, precision.from_capability) >= 0) {
            names.emplace_back(precision.name);
        }
    }
    return names;
}

Strings compute_capabilities() {
    return words("3.0 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1");
}

} // namespace envpack
