#pragma once

#include "base/file_lock.hpp"
#include "base/text.hpp"
#include "prefix/swap_record.hpp"

namespace envpack {

/// Changes some of a prefix's files, all of them or none, by renames alone: running programs and hard links
/// keep the old ones. Each step is in the journal before it is taken, and is undone by the destructor or,
/// after a kill, by the next command. The commit is the journal's own rename.
class Swap {
public:
    /// Waits for the prefix's lock, and undoes what a killed swap left.
    Swap(std::string root, Sync sync);
    Swap(const Swap&) = delete;
    Swap& operator=(const Swap&) = delete;
    ~Swap();

    /// Where new files wait, under their paths in the prefix.
    std::string staging() const;
    /// The last swap that kept its backup. Nothing if there is none.
    const std::optional<SwapRecord>& previous() const { return m_previous; }
    /// Whether a rollback had been killed after its commit.
    bool finished_a_rollback() const { return m_finished_a_rollback; }
    /// Makes the previous swap's backup the source.
    void reverse();

    /// Moves `paths` to the backup, and removes those of `folders` that are then empty. A file that is about
    /// to be replaced stays in place until then, where hard links allow.
    void take_out(const Strings& paths, const Strings& folders);
    /// Makes `folders`, and moves `paths` from `staging` into the prefix.
    void move_in(const Strings& paths, const Strings& folders);
    /// Counts files that were made in place as moved in.
    void adopt(const Strings& paths);

    enum class Backup { keep, discard };
    void commit(Backup backup);

    /// Undoes a killed swap, if there is one and this user may.
    static void recover(const std::string& root);
    /// Whether the journal at `root` is a swap's. An install's is not, nor is one that cannot be parsed.
    static bool is_unfinished(const std::string& root);

private:
    std::string operator/(std::string_view path) const;
    void flush() const;
    void write_journal();
    void move_to_backup(const std::string& path) const;
    /// Safe to repeat: a file that is back in the source, or gone from the backup, is not touched again.
    void undo(const SwapRecord& record) const;
    void release_lock();

    /// Leaves no temporary files and at most one backup, and starts an empty record.
    void tidy();

    std::string m_root;
    Sync m_sync;
    std::optional<FileLock> m_lock;
    SwapRecord m_record;
    std::optional<SwapRecord> m_previous;
    bool m_finished_a_rollback = false;
    bool m_journalled = false; ///< this swap has written the journal, and not committed it
};

} // namespace envpack
