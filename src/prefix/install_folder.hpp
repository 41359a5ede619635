#pragma once

#include "base/text.hpp"
#include "prefix/install_journal.hpp"

/// The folder that an install goes into: whether it is free, and how it is emptied again.
namespace envpack {

/// The names in `root`, without envpack's own folder.
Strings top_level_names(const std::string& root);

/// Refuses to install at `root` if any of `names`, which are in it, is not the file system's own.
void refuse_other_files(const std::string& root, const Strings& names);
/// Refuses a user's folder before anything, even a lock, is made in it.
void refuse_users_folder(const std::string& root);

/// Before the top-level `names` of an unfinished install are removed, moves to the `shelf` whatever in them
/// the install did not write.
void rescue_from_unfinished_install(const std::string& root, const Strings& names,
                                    const InstallJournal& journal, const std::string& shelf);

/// Empties the state folder, except for the lock and the kept files. The journal goes after the records, so
/// that a kill leaves a prefix that is still marked as unfinished.
void clear_state_folder(const std::string& root);
/// Empties `root`, except for those two.
void clear_install_folder(const std::string& root);

} // namespace envpack
