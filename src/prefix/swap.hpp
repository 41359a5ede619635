#pragma once

#include "base/file_lock.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "prefix/backups.hpp"

namespace envpack {

/// Changes some of a prefix's files, all of them or none, by renames alone: running programs and hard links
/// keep the old ones. Each step is in the journal before it is taken, and is undone by the destructor or,
/// after a kill, by the next command. The commit is the journal's own rename.
///
/// While a swap lives, new files get the prefix's owner, group and modes, whoever runs the command.
class Swap {
public:
    enum class DamagedJournal {
        refuse,
        replace, ///< the caller compares every file with the disk
    };

    /// Waits for the prefix's lock, and undoes what a killed swap left.
    Swap(std::string root, Sync sync, DamagedJournal damaged = DamagedJournal::refuse);
    Swap(const Swap&) = delete;
    Swap& operator=(const Swap&) = delete;
    ~Swap();

    /// Where new files wait, under their paths in the prefix.
    std::string staging() const;
    /// As they were when the swap began.
    const Backups& backups() const { return m_backups; }
    /// Makes the last update's backup the source.
    void reverse();

    /// Moves the files at `paths` to the backup, and removes those of `folders` that are then empty. A file
    /// that is about to be replaced stays in place until then, where hard links allow.
    void take_out(const Strings& paths, const Strings& folders);
    bool has_taken_out(const std::string& path) const;
    /// Gives files that were taken out a place that outlasts the backup, and names it. `which` completes
    /// "3 files ...".
    void keep(const Strings& paths, std::string_view which);
    /// Notes that files which were taken out need no such place, though they are not the bundle's.
    void settle(const Strings& paths);
    /// Gives each staged file the owner and the mode of the one that was taken out, if there is one. It stays
    /// executable, or not.
    void inherit_permissions(const Strings& paths) const;
    /// Makes `folders`, and moves `paths` from `staging` into the prefix.
    void move_in(const Strings& paths, const Strings& folders);
    /// Counts files and folders that were made in place as moved in. An undo sets the files aside.
    void adopt(const Strings& paths, const Strings& folders);

    void commit(Backup backup);

    /// Undoes a killed swap, if there is one and this user may.
    static void recover(const std::string& root);

private:
    enum class Phase { staging, journalled, undone, committed };

    std::string operator/(std::string_view path) const;
    std::string backup() const;
    void flush() const;
    void write_journal();
    void move_to_backup(const std::string& path) const;
    /// Those of `paths` at which a file has appeared that is not in the backup. An empty folder just goes.
    Strings newcomers_at(const Strings& paths) const;
    /// Follows an undo, which must reach the disk first.
    void drop_journal() const;
    void remove_temporary_files() const;
    void release_lock();
    void clean_up(bool with_backups);

    std::string m_root;
    Sync m_sync;
    fs::NewFilesLike m_new_files;
    std::optional<FileLock> m_lock;
    File m_flushed; ///< see `File::sync_file_system`
    SwapRecord m_record;
    path::Set m_out; ///< the same as in the record
    Backups m_backups;
    Phase m_phase = Phase::staging;
};

} // namespace envpack
