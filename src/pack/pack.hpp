#pragma once

#include "compose/draft.hpp"

namespace envpack {

struct PackOptions {
    std::string root; ///< absolute
    std::string name;
    Target target;
    Strings exclude;
    Strings imports;
    bool include_external = false;
};

/// An existing conda environment or virtualenv, as it is on the disk. Only the environment is read: its
/// package cache may be gone.
Draft draft_from_prefix(const PackOptions& options, const LayerStore& store, Workers& workers);

} // namespace envpack
