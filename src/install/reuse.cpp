#include "install/reuse.hpp"

#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/kept_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A long file that starts last would leave the other threads idle. Small ones stay in the order of their
/// folders.
void put_large_files_first(Reuse::Files& files) {
    constexpr uint64_t size_step = 16 * mib;
    std::stable_sort(files.begin(), files.end(), [](const PlannedFile* a, const PlannedFile* b) {
        return a->entry->size / size_step > b->entry->size / size_step;
    });
}

void warn_of_unlinked(TakeOutcome cause, size_t count) {
    const std::string start = fmt::format("{} could not be linked, since ", counted(count, "reused file"));
    if (cause == TakeOutcome::other_file_system) {
        report::warn(start + "the donor is on another file system",
                     "to share their room, put both prefixes on one");
    } else if (cause == TakeOutcome::other_permissions) {
        report::warn(start + "their owner, group or mode is not what this prefix gives its files",
                     "to share their room, install both prefixes as one user and under one umask");
    } else if (cause == TakeOutcome::link_refused) {
        report::warn(start + "the system refused the links",
                     "it does so between two mounts, and on a file system that has no hard links");
    }
}

} // namespace

bool is_renewed_bytecode(const DonorFile& source) {
    return !source_of_bytecode(source.file.path).empty() &&
           source.donor.condition(source.file.path) == Condition::intact;
}

bool is_scripts_work(const DonorFile& source) {
    return source.donor.state.scripted.contains(source.file.path);
}

Reuse::Reuse(const Plan& wanted, const Donors& donors, const Installation* own, Linking linking)
    : m_own(own), m_linking(linking) {
    for (const auto& donor : donors) {
        m_donors.emplace_back(*donor, wanted);
    }
    if (own != nullptr) {
        m_donors.emplace_back(*own, wanted);
    }
}

std::optional<DonorFile> Reuse::expected_source(const PlannedFile& file) const {
    if (!has_content(file)) {
        return std::nullopt;
    }
    for (const DonorFiles& donor : m_donors) {
        if (const PlannedFile* holder = donor.likeliest_holder_of(file)) {
            return DonorFile{.donor = donor.installation, .file = *holder};
        }
    }
    return std::nullopt;
}

bool Reuse::offer_holders(const PlannedFile& file, const std::function<bool(const DonorFile&)>& use) const {
    for (const DonorFiles& donor : m_donors) {
        const PlannedFile* likeliest = donor.likeliest_holder_of(file);
        if (likeliest != nullptr && use({.donor = donor.installation, .file = *likeliest})) {
            return true;
        }
        for (const PlannedFile* holder : donor.holders_of(file)) {
            if (holder != likeliest && use({.donor = donor.installation, .file = *holder})) {
                return true;
            }
        }
    }
    return false;
}

void Reuse::count(Sharing sharing, const PlannedFile& file) {
    const std::lock_guard lock(m_mutex);
    m_counts.bytes += file.entry->size;
    if (sharing == Sharing::link) {
        ++m_counts.linked;
    } else if (sharing == Sharing::clone) {
        ++m_counts.cloned;
    } else {
        ++m_counts.copied;
        m_counts.copied_bytes += file.entry->size;
    }
}

bool Reuse::link_file(const PlannedFile& file, const Place& place, TakeOutcome& obstacle) {
    for (DonorFiles& donor : m_donors) {
        const PlannedFile* holder = is_own(donor.installation) ? nullptr : donor.claim_holder_of(file);
        if (holder == nullptr) {
            continue;
        }
        const DonorFile source{.donor = donor.installation, .file = *holder};
        obstacle = link_from(source, file, place.destination, place.folder);
        if (obstacle == TakeOutcome::taken) {
            count(Sharing::link, file);
            return true;
        }
    }
    return false;
}

bool Reuse::clone_or_copy(const DonorFile& source, const PlannedFile& file, const Place& place) {
    TakeOutcome outcome = TakeOutcome::unsuitable;
    Sharing sharing = Sharing::clone;
    if (place.may_clone) {
        outcome = clone_from(source, file, place.destination);
    }
    if (outcome == TakeOutcome::unsuitable) {
        outcome = copy_from(source, file, place.destination);
        sharing = Sharing::none;
    }
    if (outcome == TakeOutcome::taken) {
        count(sharing, file);
        return true;
    }
    // An update says more about the changes in its own prefix, and bytecode comes and goes.
    const bool is_bytecode = !source_of_bytecode(source.file.path).empty();
    if (!is_own(source.donor) && !is_bytecode && !is_scripts_work(source)) {
        const std::lock_guard lock(m_mutex);
        m_damaged.insert(source.location());
    }
    return false;
}

bool Reuse::take_file(const PlannedFile& file, const Place& place) {
    TakeOutcome obstacle = TakeOutcome::unsuitable;
    if (m_linking == Linking::hard && link_file(file, place, obstacle)) {
        return true;
    }
    if (!offer_holders(file, [&](const DonorFile& source) { return clone_or_copy(source, file, place); })) {
        return false;
    }
    const std::lock_guard lock(m_mutex);
    ++m_unlinked[obstacle];
    return true;
}

Reuse::Files Reuse::take(const Plan& coming, const Destination& destination, Workers& workers) {
    Files offered;
    Files rest;
    rest.reserve(coming.files.size());
    uint64_t size = 0;
    for (const PlannedFile& file : coming.files) {
        if (expected_source(file)) {
            offered.push_back(&file);
            size += file.entry->size;
        } else {
            rest.push_back(&file);
        }
    }
    if (offered.empty()) {
        return rest;
    }
    put_large_files_first(offered);
    const Place place{.destination = destination,
                      .folder = fs::status(destination.root),
                      .may_clone = can_clone_in(destination.root)};
    report::Progress progress(
        fmt::format("Reusing {}, {}", counted(offered.size(), "file"), human_size(size)), size);
    workers.for_each(offered.size(), [&](size_t i) {
        const PlannedFile& file = *offered[i];
        if (take_file(file, place)) {
            offered[i] = nullptr;
        }
        progress.add(static_cast<int64_t>(file.entry->size));
    });
    std::erase(offered, nullptr);
    rest.insert(rest.end(), offered.begin(), offered.end());
    std::sort(rest.begin(), rest.end()); // as in the plan
    return rest;
}

Reuse::Files Reuse::lacking(const Files& files, Workers& workers) const {
    Files rest = files;
    workers.for_each(rest.size(), [&](size_t i) {
        if (has_content(*rest[i]) && offer_holders(*rest[i], can_copy_from)) {
            rest[i] = nullptr;
        }
    });
    std::erase(rest, nullptr);
    return rest;
}

std::optional<std::string> Reuse::installer(const Digest& hash) const {
    Strings candidates;
    for (const DonorFiles& donor : m_donors) {
        candidates.push_back(donor.installation / installer_file());
    }
    candidates.push_back(fs::own_program());
    for (const auto& candidate : candidates) {
        constexpr uint64_t largest_installer = 512 * mib;
        const std::optional<fs::Status> status = fs::status_if_allowed(candidate);
        if (!status || status->kind != fs::Kind::file || status->size > largest_installer) {
            continue;
        }
        std::optional<std::string> bytes = try_read_file(candidate);
        if (bytes && sha256(*bytes) == hash) {
            return bytes;
        }
    }
    return std::nullopt;
}

SharingOf Reuse::expected_sharing(const std::string& root, Linking linking) const {
    const std::string folder = nearest_existing_folder(root);
    const uint64_t device = fs::status(folder, fs::Follow::yes).identity.device;
    struct Offer {
        const DonorFiles* donor = nullptr;
        Sharing sharing = Sharing::none;
    };
    std::vector<Offer> offers;
    for (const DonorFiles& donor : m_donors) {
        if (is_own(donor.installation)) {
            continue;
        }
        const bool is_near = fs::status(donor.installation.root, fs::Follow::yes).identity.device == device;
        if (is_near && linking == Linking::hard) {
            offers.push_back({.donor = &donor, .sharing = Sharing::link});
        } else if (can_clone_from(donor.installation, folder)) {
            offers.push_back({.donor = &donor, .sharing = Sharing::clone});
        }
    }
    return [offers](const PlannedFile& file) {
        for (const Offer& offer : offers) {
            const PlannedFile* holder = has_content(file) ? offer.donor->likeliest_holder_of(file) : nullptr;
            if (holder != nullptr && can_share_bytes(*holder->entry, *file.entry)) {
                return offer.sharing;
            }
        }
        return Sharing::none;
    };
}

void Reuse::warn() const {
    if (!m_damaged.empty()) {
        report::warn(fmt::format("{} could not be reused, being changed, missing or unreadable:{}",
                                 counted(m_damaged.size(), "file"),
                                 listed_paths({m_damaged.begin(), m_damaged.end()})),
                     "this prefix has the right bytes all the same");
    }
    for (const auto& [cause, count] : m_unlinked) {
        warn_of_unlinked(cause, count);
    }
}

} // namespace envpack
