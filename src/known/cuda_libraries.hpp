#pragma once

#include "base/text.hpp"

/// NVIDIA's libraries: where they are, what GPU code they hold, and which of them the self-check runs.
namespace envpack {

/// The driver's library, with no version and as programs open it.
constexpr std::string_view libcuda_name = "libcuda.so";
constexpr std::string_view libcuda_soname = "libcuda.so.1";

/// NVIDIA's wheels put their libraries in nvidia/NAME/lib, or bin for Windows, below site-packages.
constexpr std::string_view nvidia_wheels_folder = "nvidia";
constexpr std::string_view nvidia_wheel_libraries(bool is_windows) {
    return is_windows ? "bin" : "lib";
}

/// Where other wheels carry their own copies: the folders, below site-packages, for the entry of that name.
Strings library_folders_of_package(const std::string& name);
/// Whether Python installs packages into folders of this name.
bool is_package_folder(std::string_view name);

/// "libcublas.so" for libcublas.so.11, and for a wheel's private copy, libcublas-0fa1b2c3.so.11.
std::string plain_library_name(std::string_view name);

/// A library that the self-check loads, and then computes with.
struct CudaLibrary {
    std::string key;  ///< the probe's command, the name of the checks, and how its functions' names start
    std::string name; ///< of its file, without a version
    std::string title;
    std::string work;           ///< what the probe computes with it
    bool is_collective = false; ///< it works on all GPUs at once
    std::string hint;           ///< for an error that has no remedy of its own
};

/// In the order in which they are checked.
const std::vector<CudaLibrary>& checked_cuda_libraries();

/// The version of CUDA that a library's file name shows: "11.8" for libcudart.so.11.8.89, and "12" for
/// libcudart.so.12. Empty if it shows none.
std::string cuda_of_library(std::string_view name);

/// Whether the driver's name for a device is that of a part of a GPU, as "A100-SXM4-40GB MIG 1g.5gb" is.
bool is_mig_slice(std::string_view device_name);

/// Whether the file holds a framework's own GPU code.
bool is_kernel_library(std::string_view name);
/// The share of a library's fatbin containers that a GPU must be able to run. It is 0 if an environment can
/// do without the library.
double least_share_of(std::string_view name);
/// Whether some version of nvcc compiles for this architecture, such as "sm_52", when it is given none.
bool is_default_of_nvcc(std::string_view architecture);

} // namespace envpack
