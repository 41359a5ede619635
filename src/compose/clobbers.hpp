#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// Leaves one owner for every path, so that layers can unpack in any order. The later package wins, as it
/// would with conda or pip, and a warning names both unless their files are the same. A path through a link
/// to a folder moves to where the link leads. Bytecode goes with its source.
void settle_clobbers(Draft& draft);

} // namespace envpack
