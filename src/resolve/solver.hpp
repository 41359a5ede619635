#pragma once

#include "base/process.hpp"

namespace envpack {

/// micromamba or uv: in libexec/envpack/ of envpack's own installation, else on PATH.
std::optional<std::string> find_solver(const std::string& name);

/// Whether a variable configures conda, pip, uv or the Python that they run.
bool configures_a_solver(std::string_view variable_name);

/// A command that starts the solver. The variables by which a user configures a solver are removed; envpack
/// passes on the settings that it honours by itself.
Command solver_command(const std::string& name, const Strings& arguments);

/// A path in envpack's own installation, which starts one folder above the program's.
std::string in_own_installation(const std::string& relative);

} // namespace envpack
