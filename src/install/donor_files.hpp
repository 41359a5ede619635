#pragma once

#include "prefix/installation.hpp"

#include <mutex>

namespace envpack {

/// Finds, by a donor's records, where it should have some content.
class DonorFiles {
public:
    /// `wanted` is the whole plan of the prefix that takes the files.
    DonorFiles(const Installation& donor, const Plan& wanted);

    const Installation& installation;

    /// The donor's files that should have the content of `file`.
    std::span<const PlannedFile* const> holders_of(const PlannedFile& file) const;
    /// The one at the same path, or else the first. Null if there is none.
    const PlannedFile* likeliest_holder_of(const PlannedFile& file) const;
    /// One that `file` may be a hard link to, or null. Each is given out for one path only, so that an edit
    /// of a file in the new prefix never shows in another file there. Several threads may call this at once.
    const PlannedFile* claim_holder_of(const PlannedFile& file);

private:
    const Plan& m_wanted;
    std::vector<const PlannedFile*> m_by_content;
    /// For each run of `m_by_content`, by its start: how many of its files have been looked at for a claim.
    std::map<const PlannedFile*, size_t> m_claimed;
    std::mutex m_mutex; ///< guards `m_claimed`
};

} // namespace envpack
