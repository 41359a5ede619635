#pragma once

#include "base/file_lock.hpp"
#include "prefix/state.hpp"

namespace envpack {

/// Makes a prefix appear whole or not at all.
///
/// A new prefix is staged beside its place, and appears with one rename. An existing empty folder may
/// be a mount point, so it is staged inside, and its top-level names are moved in under a journal.
/// The journal also covers post-link scripts, which need the final path. While it exists the prefix refuses
/// to run, and the next install undoes it. Unless `commit` returns, the destructor undoes everything.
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

    /// `in_place`, if given, runs once the files are at their final path.
    void commit(const PrefixState& state, const std::function<void()>& in_place);

private:
    bool try_beside();
    bool try_inside();
    void undo_journal();
    void release(const std::string& folder) noexcept;
    void roll_back() noexcept;

    std::string m_root;
    Sync m_sync;
    std::string m_staging;
    Strings m_made_parents;
    std::optional<FileLock> m_lock;
    std::optional<PrefixState> m_existing;
    Strings m_found; ///< the names that were in the folder before
    bool m_inside = false;
    bool m_published = false;
    bool m_committed = false;
};

} // namespace envpack
