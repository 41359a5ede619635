#pragma once

#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

namespace envpack {

/// Warns of a solution that is not what the manifest's author is likely to have meant.
void review_solution(const Manifest& manifest, const Lock& lock);

} // namespace envpack
