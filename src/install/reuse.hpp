#pragma once

#include "install/disk.hpp"
#include "install/donor_files.hpp"
#include "install/donors.hpp"
#include "install/file_taking.hpp"

#include <list>

namespace envpack {

/// Takes from donors the files that a bundle would otherwise have to give. Files are found by their hashes,
/// so their paths do not matter. No donor is trusted, or written to.
class Reuse {
public:
    /// `wanted` is the new bundle's whole plan. `own` is the install that is being updated, or null. It is
    /// the last donor, and is never linked to, since an edit would then reach the backup too.
    Reuse(const Plan& wanted, const Donors& donors, const Installation* own, Linking linking);

    using Files = std::vector<const PlannedFile*>;
    /// Writes those files of `coming` that a donor has intact, and returns all the others. Their folders must
    /// exist, and no symbolic link may yet.
    Files take(const Plan& coming, const Destination& destination, Workers& workers);
    /// Those of `files` that `take` would return. Nothing is written.
    Files lacking(const Files& files, Workers& workers) const;
    /// The bytes of a donor's installer, or of this program, if they have this hash.
    std::optional<std::string> installer(const Digest& hash) const;

    /// For `check_disk`: how each file is expected to share a donor's room, in a prefix at `root`.
    SharingOf expected_sharing(const std::string& root, Linking linking) const;
    /// Where a donor should have the content of `file`. Nothing if none should.
    std::optional<DonorFile> expected_source(const PlannedFile& file) const;

    bool is_own(const Installation& donor) const { return &donor == m_own; }
    const ReuseCounts& counts() const { return m_counts; }
    /// Names the damage in the donors, and says why files were not linked.
    void warn() const;

private:
    /// What a destination allows.
    struct Place {
        const Destination& destination;
        fs::Status folder;
        bool may_clone = false;
    };

    bool take_file(const PlannedFile& file, const Place& place);
    bool link_file(const PlannedFile& file, const Place& place, TakeOutcome& obstacle);
    bool clone_or_copy(const DonorFile& source, const PlannedFile& file, const Place& place);
    /// Offers `use` each file that should have the content of `file`, until it returns true.
    bool offer_holders(const PlannedFile& file, const std::function<bool(const DonorFile&)>& use) const;
    void count(Sharing sharing, const PlannedFile& file);

    const Installation* m_own;
    Linking m_linking;
    std::list<DonorFiles> m_donors;

    std::mutex m_mutex; ///< guards the rest
    ReuseCounts m_counts;
    path::Set m_damaged;
    std::map<TakeOutcome, size_t> m_unlinked;
};

/// Whether it is bytecode that Python had reason to write again, or that was cleaned away.
bool is_renewed_bytecode(const DonorFile& source);
/// Whether a post-link script has changed or removed it.
bool is_scripts_work(const DonorFile& source);

} // namespace envpack
