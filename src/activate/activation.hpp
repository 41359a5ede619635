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
    // PYTHONHOME is removed, unless `set` has it.
};

/// `variables` are the packages' and the manifest's; "{prefix}" in a value is expanded.
Activation make_activation(const std::string& prefix, const std::string& name, const Variables& variables,
                           const Layout& layout);

bool is_variable_name(std::string_view name);

/// The scripts for a prefix on this machine. The first serves sh, bash and zsh.
std::string sh_activation_script(const Activation& activation);
std::string fish_activation_script(const Activation& activation);
std::string csh_activation_script(const Activation& activation);

} // namespace envpack
