#pragma once

#include "compile/build_python.hpp"

namespace envpack {

/// The wheel for a pin: the pin itself, or one that is built from its sdist, folder or git commit for the
/// target's Python. A built wheel is kept among the cache's downloads, and is built only once.
PipPin wheel_for(const PipPin& pin, BuildContext& context, BuildPython& python);
/// The same for each of the lock's pip pins, in their order.
std::vector<PipPin> wheels_for(const Lock& lock, BuildContext& context, BuildPython& python);

} // namespace envpack
