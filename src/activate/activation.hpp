#pragma once

#include "base/variables.hpp"
#include "platform/layout.hpp"

#include <map>
#include <string>

namespace envpack {

/// What activating an environment does to the variables. Scripts and `envpack run` both follow it.
struct Activation {
    std::string prefix;
    Variables prepend; ///< search paths, with no empty element
    Variables set;
    Variables defaults = {};     ///< each is set only if the user has not set it
    std::string separator = ":"; ///< between the folders of a search path
    // PYTHONHOME is removed, unless `set` has it.
};

/// `variables` are the packages' and the manifest's; "{prefix}" in a value is expanded.
Activation make_activation(const std::string& prefix, const std::string& name, const Variables& variables,
                           const Layout& layout);

/// Puts the nvcc of the toolkit at `home`, a full path, on PATH behind the environment's own programs, and
/// offers that toolkit as CUDA_HOME.
void add_cuda_toolkit(Activation& activation, const std::string& home);

bool is_variable_name(std::string_view name);

} // namespace envpack
