#pragma once

#include "base/file_lock.hpp"
#include "prefix/install_journal.hpp"
#include "prefix/state.hpp"

#include <functional>

namespace envpack {

/// Makes a prefix appear whole or not at all.
///
/// A new prefix is staged beside its place, and appears with one rename. An existing empty folder may
/// be a mount point, so it is staged inside, and its top-level names are moved in under a journal.
/// On Windows, a new prefix is made as an empty folder first.
/// The journal also covers post-link scripts, which need the final path. While it exists the prefix refuses
/// to run, and the next install undoes it. Unless `commit` returns, the destructor undoes everything, but
/// sets aside the files that the install itself did not write.
class Transaction {
public:
    /// Waits for other installs, and clears what a killed one left. Refuses a folder that holds other files.
    Transaction(const std::string& root, Sync sync);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    /// What the constructor would find, or refuse, with nothing written.
    static std::optional<PrefixState> survey(const std::string& root);

    /// The finished install that is there already. With one, nothing may be staged.
    const std::optional<PrefixState>& existing() const { return m_existing; }
    const std::string& staging() const { return m_staging; }

    /// `in_place`, if given, runs once the files are at their final path. It may change `state`, which is
    /// written afterwards.
    void commit(const PrefixState& state, const std::function<void()>& in_place);

private:
    /// Where the staging folder is, seen from the prefix.
    enum class Place { beside, inside };
    enum class Phase {
        staging,
        published, ///< some or all files are at their final path
        committed,
    };

    /// Each takes the lock and makes an empty staging folder, or finds a finished install. It is false if the
    /// prefix is for the other to handle, or if another process has changed it meanwhile.
    bool try_beside();
    bool try_inside();
    void make_staging_beside(const std::string& staging);
    void make_staging_inside();
    void undo_killed_install();
    /// Remembers those that are new, for `roll_back`.
    void make_folders(const std::string& folder);

    void commit_by_rename(const PrefixState& state);
    /// `names` are the top-level names in the staging folder.
    void commit_under_journal(const Strings& names, const PrefixState& state,
                              const std::function<void()>& in_place);
    void publish_by_rename();
    void publish_name_by_name(const Strings& names);
    void flush() const;

    /// Gives up the lock in `folder`, and removes its file.
    void release(const std::string& folder) noexcept;
    void roll_back() noexcept;
    /// Sets the user's files aside, and takes the prefix's name back if it can.
    void unpublish();
    void remove_own_files();

    std::string m_root;
    Sync m_sync;
    std::string m_staging;  ///< empty until there may be something to roll back
    Strings m_made_folders; ///< outermost first
    std::optional<FileLock> m_lock;
    File m_flushed; ///< see `File::sync_file_system`
    std::optional<PrefixState> m_existing;
    Strings m_users_names;     ///< the top-level names that are not this install's, and must stay
    Strings m_published_names; ///< those that a roll-back inside the prefix has to remove
    InstallJournal m_journal;
    Place m_place = Place::beside;
    Phase m_phase = Phase::staging;
};

} // namespace envpack
