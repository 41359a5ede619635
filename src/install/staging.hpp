#pragma once

#include "install/unpack.hpp"
#include "prefix/installation.hpp"

namespace envpack {

/// Writes the `coming` files of an update. A delta has files by their content; the rest is in the prefix
/// already, perhaps under another name.
void stage_files(const Installation& old, const Bundle& bundle, const Plan& coming,
                 const Destination& destination, Workers& workers);

} // namespace envpack
