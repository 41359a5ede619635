#pragma once

#include "activate/activation.hpp"

/// The activation scripts for cmd and PowerShell.
namespace envpack {

/// Why a batch file cannot hold this text, as the end of a sentence about it. Empty if it can.
std::string batch_objection_to(std::string_view text);

/// These two find the prefix by their own place, since cmd reads them in a code page that may not hold it.
std::string cmd_activation_script(const Activation& activation);
std::string cmd_deactivation_script(const Activation& activation);
std::string powershell_activation_script(const Activation& activation);

} // namespace envpack
