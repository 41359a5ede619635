#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// Lets the loader find the environment's libraries without all of lib/ on LD_LIBRARY_PATH, which breaks
/// the host's own programs. docs/environment.md gives the rules and their reasons.
void add_library_links(Draft& draft, const LayerStore& store);

} // namespace envpack
