#pragma once

#include "audit/finding.hpp"
#include "bundle/plan.hpp"
#include "prefix/state.hpp"

namespace envpack {

struct InstallOptions {
    std::string prefix;
    bool run_scripts = true;
    Sync sync = Sync::yes;
    AllowedRules allowed = {}; ///< refusals to turn into warnings
    Strings trusted = {};      ///< public keys, for the prefix to remember
    std::string destdir = {};  ///< the files go below it, for another machine
    bool dry_run = false;
    bool force = false; ///< an update may replace the user's changes

    /// Where the files go.
    std::string root() const { return destdir + prefix; }
};

struct InstallResult {
    PrefixState state;
    bool was_there = false; ///< the same bundle was installed already
    Strings changes = {};   ///< of an update, by package
};

/// Either the whole environment is at the prefix afterwards, or nothing has changed.
InstallResult install(const Bundle& bundle, const InstallOptions& options, Workers& workers);
/// The same, for a caller that has read the plan of a full bundle already.
InstallResult install(const Bundle& bundle, const Plan& plan, const InstallOptions& options,
                      Workers& workers);

} // namespace envpack
