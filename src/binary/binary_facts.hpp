#pragma once

#include "base/text.hpp"

#include <map>

namespace envpack {

/// How many of a library's fatbin containers hold each set of code. A set reads "ptx_80:7.8 sm_70 sm_90a",
/// where 7.8 is the PTX's version, and ends in "zstd" if it is compressed so.
using GpuCode = std::map<std::string, uint64_t>;

/// What the dynamic loader reads from a program or library of the target's. A Windows file has only `needed`,
/// `is_module`, its GPU code, and as its `soname` the name that it has on Linux.
struct BinaryFacts {
    std::string interpreter; ///< set for programs
    std::string soname;
    Strings needed;
    Strings rpath;
    Strings runpath;
    std::map<std::string, Strings> versions_needed; ///< by library
    Strings versions_defined;
    bool executable_stack = false;
    bool uses_dl_sym = false; ///< it imports glibc's internal `_dl_sym`, and was not repaired
    GpuCode gpu_code = {};
    bool is_module = false;        ///< it has a PyInit_ symbol
    bool has_no_kernels = false;   ///< its GPU code is only what nvcc emits for a source with no kernel
    std::string nccl_version = {}; ///< of NCCL's own library, as it reports it: "2.27.3+cuda11.8"
    /// A libcuda from cuda-compat states its CUDA, and the branches of the kernel's driver that it works on.
    std::string compat_cuda = {};
    Strings compat_branches = {};

    bool operator==(const BinaryFacts&) const = default;
};

} // namespace envpack
