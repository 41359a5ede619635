#pragma once

#include "base/process.hpp"
#include "patchers/activation.hpp"

namespace envpack {

/// bash if `environment` has it, since packages' scripts assume it; else /bin/sh.
std::string find_shell(const Environment& environment);

/// `arguments` as they would run after `. bin/activate`. A shell is involved only if packages have
/// activation scripts, and it ends by becoming the program.
Command activated(const Activation& activation, Strings arguments);

} // namespace envpack
