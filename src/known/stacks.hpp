#pragma once

#include "base/text.hpp"

namespace envpack {

/// One framework's build in a stack.
struct StackBuild {
    std::string framework; ///< its `Framework::module`
    std::string version;
    Strings conda;
    Strings pip;
    std::string oldest_gpu; ///< compute capabilities; both are empty for the CPU
    std::string newest_gpu;
};

/// Versions that work together. tests/large/test_starters.py builds each, and compares its range of GPUs with
/// the audit of the real files.
struct Stack {
    std::string cuda;        ///< empty for the CPU
    std::string driver_cuda; ///< the lowest that the server's driver may have
    std::string glibc;       ///< the oldest that the server may have
    std::string python;
    Strings conda; ///< what every framework needs
    std::vector<StackBuild> builds;
    bool openmp_clashes = false; ///< a framework's `own_openmp` hangs beside another's OpenMP
};

/// Newest first.
std::vector<Stack> stacks();

} // namespace envpack
