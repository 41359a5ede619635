#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// What is known of the bundle that a server has.
struct DeltaBase {
    Index index;
    Digest index_digest;
    std::string label; ///< its name and id
    Tables tables;     ///< those that could be read
};

/// From a bundle, a delta (for the bundle that it gives), an installed prefix or its index.tar.zst, or the
/// bare envpack.json, which has no file tables: with that, a changed package is carried whole.
DeltaBase read_base(const std::string& path, Workers& workers);

/// Writes a bundle with the index of `draft` inside it, and only the tables and the files that an install of
/// `base` does not have. A file that is there under any name is left out.
WrittenBundle write_delta(const Draft& draft, const LayerPtr& offline, const DeltaBase& base,
                          const LayerStore& store, const File& output, Workers& workers);

} // namespace envpack
