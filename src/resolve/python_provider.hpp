#pragma once

#include "resolve/lock.hpp"

#include <functional>

namespace envpack {

/// Gives the path of the Python among these conda packages, installed on this machine. The path is empty if
/// this machine cannot run it. `compile/` supplies this function, since installing a Python takes folders
/// that `resolve/` may not include.
using PythonProvider = std::function<std::string(const std::vector<CondaPin>& pins)>;

} // namespace envpack
