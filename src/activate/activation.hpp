#pragma once

#include <map>
#include <string>
#include "base/variables.hpp"

namespace envpack {

/// The one folder that activation adds to LD_LIBRARY_PATH. All of `lib/` would break the host's programs.
constexpr std::string_view library_folder = "lib/envpack";
/// Present while an install is not complete.
constexpr std::string_view journal_file = ".envpack/journal";

/// Packages' own variables, as JSON files.
constexpr std::string_view variables_folder = "etc/conda/env_vars.d";


/// What activating an environment does to the variables. Scripts and `envpack run` both follow it.
struct Activation {
    std::string prefix;
    Variables prepend; ///< search paths, with no empty element
    Variables set;
    // PYTHONHOME is removed, unless `set` has it.
};

/// `variables` are the packages' and the manifest's; "{prefix}" in a value is expanded.
Activation make_activation(const std::string& prefix, const std::string& name, const Variables& variables);

bool is_variable_name(std::string_view name);

/// `bin/activate`, for sh, bash and zsh.
std::string sh_activation_script(const Activation& activation);
std::string fish_activation_script(const Activation& activation);
std::string csh_activation_script(const Activation& activation);

} // namespace envpack
