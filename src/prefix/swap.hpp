#pragma once

#include "base/file_lock.hpp"
#include "base/text.hpp"

namespace envpack {

/// What a swap has done, or is about to do. Paths are relative to the prefix.
struct SwapRecord {
    std::string source; ///< the folder that new files come from
    std::string backup; ///< the folder that old ones go to
    Strings out = {};
    Strings in = {};
    Strings pruned = {}; ///< folders that are removed if they are empty
    Strings made = {};   ///< folders that are new
    bool is_rollback = false;
};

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

    /// Those of `paths` that are about to be replaced stay in place until then, where hard links allow.
    void take_out(const Strings& paths, const Strings& folders);
    void move_in(const Strings& paths, const Strings& folders);
    /// Counts files that were made in place as moved in.
    void adopt(const Strings& paths);

    enum class Backup { keep, discard };
    void commit(Backup backup);

    /// Undoes a killed swap, if there is one and this user may.
    static void recover(const std::string& root);
    /// Whether the journal at `root` is a swap's, and not an install's.
    static bool is_unfinished(const std::string& root);

private:
    std::string operator/(std::string_view path) const;
    void write_journal();
    void undo(const SwapRecord& record) const;
    void tidy();

    std::string m_root;
    Sync m_sync;
    std::optional<FileLock> m_lock;
    SwapRecord m_record;
    std::optional<SwapRecord> m_previous;
    bool m_finished_a_rollback = false;
    bool m_journalled = false;
};

} // namespace envpack
