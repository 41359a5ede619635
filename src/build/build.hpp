#pragma once

#include "build/draft.hpp"
#include "build/workshop.hpp"

namespace envpack {

/// Everything that the lock and the manifest put in the prefix.
Draft draft_bundle(Workshop& workshop, const Lock& lock);

} // namespace envpack
