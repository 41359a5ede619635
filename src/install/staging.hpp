#pragma once

#include "install/unpack.hpp"
#include "prefix/installation.hpp"

namespace envpack {

/// Writes the `coming` files of an update. A delta holds only content that is new, which is found by its
/// hash. The rest is copied from the prefix, where it may have another name.
void stage_files(const Installation& old, const Bundle& bundle, const Plan& coming,
                 const Destination& destination, Workers& workers);

} // namespace envpack
