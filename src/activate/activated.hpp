#pragma once

#include "activate/activation.hpp"
#include "base/process.hpp"

namespace envpack {

/// The arguments that run one of a package's scripts.
Strings script_words(const std::string& script, const Variables& environment);
/// Makes the command run with what the packages' activation scripts set.
void add_package_scripts(Command& command, const std::string& prefix);

/// The variables after activation, without those that packages' scripts set.
Variables with_activation(Variables environment, const Activation& activation);
/// Whether packages have put any in the environment at `root`.
bool has_activation_scripts(const std::string& root);

/// `arguments` as they would run after `. bin/activate`. A shell is involved only if packages have
/// activation scripts, and it ends by becoming the program.
Command activated(const Activation& activation, Strings arguments, Variables inherited = current_variables());

/// The words that, before a command, run it in the environment installed at `prefix`.
Strings run_prefix(const std::string& prefix);

} // namespace envpack
