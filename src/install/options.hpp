#pragma once

#include "audit/finding.hpp"
#include "prefix/state.hpp"

/// What install, update, rollback and relocate are given, and what the first three return.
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

} // namespace envpack
