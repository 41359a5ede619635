#pragma once

#include "activate/activation.hpp"

namespace envpack {

/// The text of each of the layout's `activation_scripts` for a prefix on this machine, by its path.
std::map<std::string, std::string> activation_scripts(const Activation& activation);

} // namespace envpack
