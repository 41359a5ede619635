#pragma once

#include "base/text.hpp"

/// What an environment that another tool made says of where it came from.
namespace envpack {

/// The prefixes, other than `root`, for which the conda environment or virtualenv there was made. None if it
/// is where it belongs.
Strings former_prefixes(const std::string& root);

/// The value of `key` in the pyvenv.cfg at `root`. Empty if there is none.
std::string venv_setting(const std::string& root, std::string_view key);

} // namespace envpack
