#pragma once

#include "prefix/installation.hpp"

namespace envpack {

/// What must happen for an install to become another bundle's.
struct Changes {
    Plan coming;            ///< the files and folders that are new, or differ
    Strings leaving;        ///< envpack's own files that go, or are replaced
    Strings coming_records; ///< conda's and pip's records that will be made
    std::map<std::string, Digest> kept_derived;
    std::map<std::string, Fingerprint> kept_scripted; ///< what stays of the post-link scripts' work
    bool scripts_changed = false;                     ///< if so, all of them must run again
};

/// `plan` is that of `target`. If that is the installed bundle, the changes restore what was damaged.
Changes find_changes(const Installation& old, const Bundle& target, const Plan& plan, Workers& workers);

} // namespace envpack
