#pragma once

#include "base/file.hpp"
#include "bundle/reader.hpp"
#include "install/state.hpp"

namespace envpack {

struct InstallOptions {
    std::string prefix;
    bool run_scripts = true;
    Sync sync = Sync::yes;
    Strings allowed = {}; ///< refusals to turn into warnings
};

struct Installed {
    State state;
    bool was_there = false; ///< the same bundle was installed already
};

/// Either the whole environment is at the prefix afterwards, or nothing has changed.
Installed install(const Bundle& bundle, const InstallOptions& options, Workers& workers);

} // namespace envpack
