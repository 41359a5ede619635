#pragma once

#include "bundle/plan.hpp"
#include "install/state.hpp"

namespace envpack {

/// Adds the files that depend on the prefix as a whole to the unpacked tree at `root`: bytecode for
/// patched sources, conda's and pip's records, and the activation scripts.
State derive_files(const Bundle& bundle, const Plan& plan, const std::string& root, const std::string& prefix,
                   Workers& workers);

} // namespace envpack
