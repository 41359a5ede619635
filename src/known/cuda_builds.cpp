#include "known/cuda_builds.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

/// No release is below this, so it leaves out a whole package.
constexpr std::string_view no_release = "<0";

/// "118" gives "11.8", and "12" stays. Empty unless the text is two or three digits.
std::string cuda_of_digits(std::string_view digits) {
    if (!parse_number(digits) || digits.size() < 2 || digits.size() > 3) {
        return {};
    }
    if (digits.size() == 2) {
        return digits.starts_with('1') ? std::string(digits) : fmt::format("{}.{}", digits[0], digits[1]);
    }
    return fmt::format("{}.{}", digits.substr(0, 2), digits[2]);
}

/// From nvidia-cudnn-cu12, jax-cuda12-plugin and cupy-cuda12x.
std::string cuda_in_name(std::string_view package) {
    for (const auto& part : split(after(package, "-"), '-')) {
        const size_t start = part.starts_with("cuda") ? 4 : 2;
        std::string cuda = part.starts_with("cu") ? cuda_of_digits(before(part.substr(start), "x")) : "";
        if (!cuda.empty()) {
            return cuda;
        }
    }
    return {};
}

bool is_cuda_library_wheel(std::string_view package) {
    static const Strings starts =
        words("nvidia-cuda-runtime nvidia-cublas nvidia-cudnn-cu nvidia-nccl jax-cuda cupy-cuda");
    return std::ranges::any_of(starts, [&](const std::string& start) { return package.starts_with(start); });
}

} // namespace

const std::vector<CudaBuild>& cuda_builds() {
    static const std::vector<CudaBuild> rows{
        {.package = "torch",
         .from_version = "1.6",
         .before_version = "1.13",
         .cuda = "10.2",
         .needs_nvidia_wheels = false,
         .oldest_gpu = "3.7",
         .newest_gpu = "7.5"},
        {.package = "torch",
         .from_version = "1.13",
         .before_version = "2.1",
         .cuda = "11.7",
         .oldest_gpu = "3.7",
         .newest_gpu = "8.9"},
        {.package = "torch",
         .from_version = "2.1",
         .before_version = "2.8",
         .cuda = "12",
         .oldest_gpu = "5.0",
         .newest_gpu = "9.0"},
        {.package = "torch",
         .from_version = "2.8",
         .before_version = "2.11",
         .cuda = "12.8",
         .oldest_gpu = "7.0"},
        {.package = "torch", .from_version = "2.11", .cuda = "13"},
        {.package = "paddlepaddle-gpu",
         .from_version = "2.0",
         .before_version = "2.5",
         .cuda = "10.2",
         .needs_nvidia_wheels = false,
         .oldest_gpu = "3.5",
         .newest_gpu = "7.5"},
        {.package = "paddlepaddle-gpu",
         .from_version = "2.5",
         .before_version = "2.6",
         .cuda = "11.8",
         .needs_nvidia_wheels = false,
         .oldest_gpu = "7.0",
         .newest_gpu = "8.9"},
        {.package = "paddlepaddle-gpu",
         .from_version = "2.6",
         .before_version = "2.7",
         .cuda = "11.8",
         .needs_nvidia_wheels = false,
         .oldest_gpu = "6.1",
         .newest_gpu = "8.9"},
        {.package = "nvidia-cublas-cu12",
         .from_version = "12.8",
         .is_compressed = true,
         .conda_package = "libcublas"},
        {.package = "nvidia-cudnn-cu12",
         .from_version = "9.11",
         .oldest_gpu = "7.5",
         .conda_package = "cudnn"},
        {.package = "nvidia-nccl-cu12", .from_version = "2.28", .oldest_gpu = "6.0"},
    };
    return rows;
}

const CudaBuild* find_cuda_build(std::string_view package, std::string_view version) {
    for (const CudaBuild& row : cuda_builds()) {
        const bool is_in_range =
            compare_versions(version, row.from_version) >= 0 &&
            (row.before_version.empty() || compare_versions(version, row.before_version) < 0);
        if (row.package == package && is_in_range) {
            return &row;
        }
    }
    return nullptr;
}

std::optional<CudaMark> cuda_mark_of(std::string_view package, std::string_view version) {
    const bool is_library = is_cuda_library_wheel(package);
    const std::string_view local = after(version, "+");
    if (const std::string cuda = cuda_of_digits(before(after(local, "cu"), ".")); !cuda.empty()) {
        return CudaMark{.cuda = cuda, .without_it = fmt::format("!={}", version), .is_library = is_library};
    }
    if (const std::string cuda = cuda_in_name(package); !cuda.empty()) {
        return CudaMark{.cuda = cuda, .without_it = std::string(no_release), .is_library = is_library};
    }
    // From CUDA 13 on, NVIDIA's wheels have no suffix. These have CUDA's major version as their own.
    static const Strings versioned =
        words("cuda-toolkit cuda-python cuda-bindings nvidia-cuda-runtime nvidia-cublas "
              "nvidia-cuda-nvrtc nvidia-cuda-cupti nvidia-nvjitlink");
    if (has(versioned, package) && compare_versions(version, "11") >= 0) {
        const std::string major{before(version, ".")};
        return CudaMark{.cuda = major, .without_it = "<" + major, .is_library = is_library};
    }
    return std::nullopt;
}

bool has_version_of_cuda(std::string_view conda_package) {
    return conda_package == "cuda-version" || conda_package == "cudatoolkit";
}

const std::vector<MakersIndex>& makers_indexes() {
    const Strings of_torch{"torch", "torchvision", "torchaudio"};
    static const std::vector<MakersIndex> rows{
        {.package = "torch",
         .cuda = "12.6",
         .url = "https://download.pytorch.org/whl/cu126",
         .packages = of_torch},
        {.package = "torch",
         .cuda = "11.8",
         .url = "https://download.pytorch.org/whl/cu118",
         .packages = of_torch},
        {.package = "paddlepaddle-gpu",
         .cuda = "12.9",
         .url = "https://www.paddlepaddle.org.cn/packages/stable/cu129",
         .packages = {"paddlepaddle-gpu"}},
        {.package = "paddlepaddle-gpu",
         .cuda = "12.6",
         .url = "https://www.paddlepaddle.org.cn/packages/stable/cu126",
         .packages = {"paddlepaddle-gpu"}},
    };
    return rows;
}

} // namespace envpack
