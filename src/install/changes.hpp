#pragma once

#include "prefix/installation.hpp"

namespace envpack {

/// What must happen for an install to become another bundle's.
struct Changes {
    Plan coming;
    Strings leaving;
    Strings records;                             ///< that will be made
    std::map<std::string, Digest> kept;          ///< the derived files that stay
    std::map<std::string, std::string> scripted; ///< what stays of the post-link scripts' work
    bool scripts_changed = false;
};

/// `plan` is that of `target`. If that is the installed bundle, the changes restore what was damaged.
Changes find_changes(const Installation& old, const Bundle& target, const Plan& plan, Workers& workers);

} // namespace envpack
