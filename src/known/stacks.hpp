#pragma once

#include "base/text.hpp"

namespace envpack {

/// One framework's build in a stack.
struct StackBuild {
    std::string framework; ///< its `Framework::module`
    std::string version;
    Strings conda;
    Strings pip;
    /// Its CUDA, if it comes from one of `makers_indexes`. No such build has been tried.
    std::string makers_cuda;
    std::string oldest_gpu; ///< compute capabilities; both are empty for the CPU
    std::string newest_gpu;
};

/// Versions that work together. tests/large/test_starters.py builds each, and compares its range of GPUs with
/// the audit of the real files.
struct Stack {
    std::string platform;    ///< empty for the default one
    std::string cuda;        ///< empty for the CPU
    std::string driver_cuda; ///< the lowest that the server's driver may have
    std::string glibc;       ///< the oldest that the server may have
    std::string python;
    Strings conda; ///< what every framework needs
    std::vector<StackBuild> builds;
    Strings overrides;           ///< settles what its frameworks pin differently
    bool openmp_clashes = false; ///< a framework's `own_openmp` hangs beside another's OpenMP
};

/// In the order of preference: newest first, but a set that has been tried before one that does no more.
std::vector<Stack> stacks();

} // namespace envpack
