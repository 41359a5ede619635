#include "install/donor_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool has_lesser_hash(const PlannedFile* left, const PlannedFile* right) {
    return left->entry->sha256.view() < right->entry->sha256.view();
}

/// The file of `plan` that has both the path and the content of `file`. Null if there is none.
const PlannedFile* twin_in(const Plan& plan, const PlannedFile& file) {
    const PlannedFile* found = plan.find(file.path);
    const bool is_twin =
        found != nullptr && has_content(*found) && found->entry->sha256 == file.entry->sha256;
    return is_twin ? found : nullptr;
}

} // namespace

DonorFiles::DonorFiles(const Installation& donor, const Plan& wanted)
    : installation(donor), m_wanted(wanted) {
    for (const PlannedFile& file : donor.plan.files) {
        if (has_content(file)) {
            m_by_content.push_back(&file);
        }
    }
    std::stable_sort(m_by_content.begin(), m_by_content.end(), has_lesser_hash);
}

std::span<const PlannedFile* const> DonorFiles::holders_of(const PlannedFile& file) const {
    const auto [first, last] =
        std::equal_range(m_by_content.begin(), m_by_content.end(), &file, has_lesser_hash);
    return {first, last};
}

const PlannedFile* DonorFiles::likeliest_holder_of(const PlannedFile& file) const {
    if (const PlannedFile* twin = twin_in(installation.plan, file)) {
        return twin;
    }
    const auto holders = holders_of(file);
    return holders.empty() ? nullptr : holders.front();
}

const PlannedFile* DonorFiles::claim_holder_of(const PlannedFile& file) {
    if (const PlannedFile* twin = twin_in(installation.plan, file)) {
        return twin;
    }
    const auto holders = holders_of(file);
    if (holders.empty()) {
        return nullptr;
    }
    const std::lock_guard lock(m_mutex);
    size_t& looked_at = m_claimed[holders.front()];
    while (looked_at < holders.size()) {
        const PlannedFile* holder = holders[looked_at];
        ++looked_at;
        if (twin_in(m_wanted, *holder) == nullptr) {
            return holder;
        }
    }
    return nullptr;
}

} // namespace envpack
