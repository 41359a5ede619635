#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// Refuses what cannot work on the target's platform, and warns of what was written for another.
void check_for_platform(const Manifest& manifest);

} // namespace envpack
