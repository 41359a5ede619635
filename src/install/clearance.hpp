#pragma once

#include "prefix/installation.hpp"

namespace envpack {

/// What must leave a prefix so that some files can go and others can come.
struct Clearance {
    Strings out;       ///< no path lies below another
    Strings pruned;    ///< further folders that may be left empty
    Strings conflicts; ///< those of `out` that the user has changed or made
};

/// `leaving` are envpack's own files. Whatever else stands at or above one of `coming`, or in place of one of
/// `folders`, is the user's. Bytecode goes with its source.
Clearance clear_the_way(const Installation& installation, const Strings& leaving, const Strings& coming,
                        const Strings& folders, Workers& workers);

/// Names the conflicts, and refuses `action` unless it is forced. `fate` tells the user what becomes of files
/// that are replaced.
void settle_conflicts(const Strings& conflicts, bool force, const std::string& action, std::string_view fate);

} // namespace envpack
