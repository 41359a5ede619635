#pragma once

#include "install/install.hpp"

namespace envpack {

struct RelocateResult {
    Strings from;     ///< the former prefixes; none if it was where it belongs
    Strings repaired; ///< the files that are rewritten, without bytecode
    Strings left;     ///< files that still name an old prefix
};

/// Repairs the environment that was moved or copied to `options.prefix`: one of envpack's, with whatever was
/// added since, or any conda environment or virtualenv. `from` is worked out if it is empty.
RelocateResult relocate(const InstallOptions& options, Strings from, Workers& workers);

} // namespace envpack
