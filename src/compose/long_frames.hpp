#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// A `.conda` file's own frame decodes on one core, however long it is. Compresses those that decode to more
/// than `limit` bytes again, in small frames: a larger bundle, which many cores unpack sooner.
void split_long_frames(Draft& draft, uint64_t limit, const LayerStore& store, Workers& workers);

} // namespace envpack
