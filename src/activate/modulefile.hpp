#pragma once

#include "activate/activation.hpp"

namespace envpack {

/// A Tcl modulefile, for Environment Modules and Lmod. Those cannot all source a script, so the packages'
/// activation scripts are run now, and the variables that they set are written out.
std::string modulefile(const Activation& activation, const std::string& name);

} // namespace envpack
