#pragma once

#include "base/text.hpp"

namespace envpack {

/// What the next install needs to know in order to undo one that was killed.
struct InstallJournal {
    Strings names;             ///< the top-level names that it moves into the prefix
    bool runs_scripts = false; ///< its post-link scripts may have added other names
};

std::string encode_install_journal(const InstallJournal& journal);
InstallJournal read_install_journal(const std::string& file);

} // namespace envpack
