#pragma once

#include "init/starter_options.hpp"
#include "known/stacks.hpp"

namespace envpack {

/// A framework that was asked for, and its build in a stack.
struct Choice {
    const Framework* framework;
    const StackBuild* build;
};

/// "PyTorch 2.5.1 on CUDA 12.4"
std::string summary_of(const Stack& stack, const std::vector<Choice>& choices);

/// The manifest, with comments.
std::string manifest_text(const Stack& stack, const std::vector<Choice>& choices,
                          const StarterOptions& options, const Target& server);

} // namespace envpack
