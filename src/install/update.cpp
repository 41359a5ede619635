#include "install/update.hpp"

#include "install/preflight.hpp"
#include "install/update_steps.hpp"
#include "prefix/journal.hpp"
#include "prefix/prefix_lock.hpp"

namespace envpack {
namespace {

bool is_up_to_date(const Installation& old, const Bundle& bundle, const InstallOptions& options) {
    // A forced update to the installed bundle repairs the prefix. A delta can do that only with a donor.
    if (const auto& delta = bundle.index().delta) {
        const bool repairs = options.force && !options.donors.empty();
        return delta->target_id == old.state.bundle_id.hex() && !repairs;
    }
    return bundle.id() == old.state.bundle_id && !options.force;
}

/// The head of the full bundle that `delta` stands for. Refuses a delta that was made for another base,
/// unless the donors make up for that.
Bundle target_of_delta(const Installation& old, const Donors& donors, const Bundle& delta) {
    const Delta& made_for = *delta.index().delta;
    const bool holds_base = made_for.base_index == old.head.index_digest().hex();
    const bool holds_target = made_for.target_id == old.state.bundle_id.hex();
    if (holds_base || holds_target || !donors.empty()) {
        if (std::optional<Bundle> target = target_among(delta, donors, &old)) {
            return std::move(*target);
        }
    }
    if (holds_base) {
        throw Error(Exit::damaged, "it lacks a file table that its base does not have either");
    }
    throw Error(
        Exit::failure,
        fmt::format("cannot update {}: it holds {} ({}), and {} is a delta for {}", old.root, old.state.name,
                    short_id(old.state.bundle_id), delta.name(), made_for.base),
        fmt::format("carry the full bundle, or take {} back and build with it as --base", old / head_file));
}

InstallResult leave_as_it_is(const OpenedInstall& opened, const InstallOptions& options, Workers& workers) {
    const Installation& old = *opened.installation;
    if (!options.dry_run && !options.trusted.empty()) {
        remember_keys(old.root, options.trusted, options.sync);
    }
    warn_of_drift(old, workers);
    return {.state = old.state, .was_there = opened.records == OpenedInstall::Records::whole};
}

/// `swap` is null in a dry run.
InstallResult update_to(const Bundle& bundle, const Donors& donors, InstallOptions options, Swap* swap,
                        Workers& workers) {
    require_own_platform(bundle);
    const OpenedInstall opened = open_with_bundle(bundle, options, workers);
    const Installation& old = *opened.installation;
    refuse_moved(old.state, options.prefix);
    options.prefix = old.state.prefix; // the given one may be a link to it
    if (is_up_to_date(old, bundle, options)) {
        return leave_as_it_is(opened, options, workers);
    }

    std::optional<Bundle> delta_target;
    if (bundle.index().delta) {
        delta_target = target_of_delta(old, donors, bundle);
    }
    const Bundle& target = delta_target ? *delta_target : bundle;
    Update change(opened, bundle, target, donors, options, workers);
    const bool has_work = change.decide();
    if (!has_work) {
        return leave_as_it_is(opened, options, workers);
    }

    InstallResult result{.changes = package_changes(old.head.index(), target.index())};
    if (swap == nullptr) {
        result.state = {.name = target.index().name, .bundle_id = target.id(), .prefix = options.prefix};
    } else {
        result.state = change.apply(*swap);
        result.reused = change.reused();
        warn_of_drift_after_change(old.root, workers);
    }
    return result;
}

} // namespace

bool is_updatable(const InstallOptions& options) {
    const JournalKind journal = journal_kind(options.root());
    if (journal == JournalKind::none) {
        return has_records(options.root());
    }
    return journal != JournalKind::install;
}

InstallResult update(const std::string& bundle_file, InstallOptions options, Workers& workers) {
    const std::string root = options.root();
    require_install(root);
    const Donors donors = open_donors(options, workers);
    DonorLocks donor_locks(donors, root);
    std::optional<FileLock> reading;
    std::optional<Swap> swap;
    if (options.dry_run) {
        reading = lock_prefix_for_reading(root);
    } else {
        require_writable(root, {}, "update " + root);
        swap.emplace(root, options.sync,
                     options.force ? Swap::DamagedJournal::replace : Swap::DamagedJournal::refuse);
    }
    donor_locks.lock_the_rest();
    if (options.trusted.empty()) {
        options.trusted = remembered_keys(root);
    }
    const Bundle bundle = Bundle::open(bundle_file, options.trusted);
    return bundle.blaming(
        [&] { return update_to(bundle, donors, options, swap ? &*swap : nullptr, workers); });
}

} // namespace envpack
