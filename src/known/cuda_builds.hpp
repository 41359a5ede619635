#pragma once

#include "base/text.hpp"

/// What the name and version of a package tell of the CUDA and the GPUs that it is built for, so that a solve
/// can know before it downloads anything. The GPUs and the compression are read from the real files.
namespace envpack {

/// A range of releases. A field that does not apply stays empty.
struct CudaBuild {
    std::string package; ///< on PyPI
    std::string from_version;
    std::string before_version;
    std::string cuda;
    bool needs_nvidia_wheels = true; ///< otherwise nothing in its metadata shows its CUDA
    std::string oldest_gpu;
    std::string newest_gpu;
    bool is_compressed = false; ///< as `may_not_unpack_gpu_code` means it
    std::string conda_package;  ///< the same library on conda-forge
};

const std::vector<CudaBuild>& cuda_builds();
/// Null if no row has that release.
const CudaBuild* find_cuda_build(std::string_view package, std::string_view version);

/// The CUDA that a wheel's name or version shows.
struct CudaMark {
    std::string cuda;
    /// The specifier that leaves out this release, and with it all that are known to be for that CUDA.
    std::string without_it;
    /// Whether a program that asks for it is of no use without a driver that runs it.
    bool is_library = false;
};
std::optional<CudaMark> cuda_mark_of(std::string_view package, std::string_view version);

/// Whether a conda package's version is that of CUDA.
bool has_version_of_cuda(std::string_view conda_package);

/// An index of a framework's makers, which has builds that PyPI lacks.
struct MakersIndex {
    std::string package;
    std::string cuda;
    std::string url;
    Strings packages; ///< all that should come from it
};
/// The newest of each package first.
const std::vector<MakersIndex>& makers_indexes();

} // namespace envpack
