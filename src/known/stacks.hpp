#pragma once

#include "base/text.hpp"

namespace envpack {

struct Framework {
    std::string version; ///< empty if the stack does not have it
    Strings conda = {};
    Strings pip = {};
    std::string oldest_gpu = {};
    std::string newest_gpu = {};
};

/// Versions that work together. tests/large/test_starters.py builds each, and holds its range of GPUs against
/// the audit of the real files.
struct Stack {
    std::string cuda;        ///< empty for the CPU
    std::string driver_cuda; ///< the least
    std::string glibc;       ///< the least
    std::string python;
    Strings conda; ///< what both frameworks need
    Framework torch;
    Framework paddle;
    bool openmp_clashes = false; ///< conda's PyTorch brings LLVM's, and this Paddle its own from Intel
};

/// Newest first.
std::vector<Stack> stacks();

} // namespace envpack
