#include "install/install.hpp"

#include "activate/own_command.hpp"
#include "install/derive.hpp"
#include "install/disk.hpp"
#include "install/drift.hpp"
#include "install/post_link.hpp"
#include "install/preflight.hpp"
#include "install/records_repair.hpp"
#include "install/staging.hpp"
#include "install/unlinked_files.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/swap.hpp"
#include "prefix/transaction.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The id of the full bundle that `bundle` is, or stands for.
std::string installed_id(const Bundle& bundle) {
    const std::optional<Delta>& delta = bundle.index().delta;
    return delta ? delta->target_id : bundle.id().hex();
}

/// False if a lost head had to be restored.
bool confirm_records(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    try {
        const auto reading = lock_prefix_for_reading(options.root());
        warn_of_drift(Installation(options.root(), workers), workers);
        return true;
    } catch (const LostRecords&) {
        std::optional<Swap> lock;
        if (!options.dry_run) {
            lock.emplace(options.root(), options.sync);
        }
        open_with_bundle(bundle, options, workers);
        return false;
    }
}

/// Refuses the install that is at the prefix, unless it is this bundle's and was made for that path.
InstallResult accept_existing(const PrefixState& existing, const Bundle& bundle,
                              const InstallOptions& options, Workers& workers) {
    if (existing.bundle_id.hex() != installed_id(bundle)) {
        throw Error(Exit::failure,
                    fmt::format("cannot install at {}: it holds another bundle, {} ({})", options.root(),
                                existing.name, short_id(existing.bundle_id)),
                    "nothing was changed; choose a new or empty folder, or move it to this one with: " +
                        own_command({"update", bundle.name(), "--prefix", options.prefix}));
    }
    refuse_moved(existing, options.prefix);
    const bool has_new_keys = !options.trusted.empty() && existing.trusted != options.trusted;
    if (has_new_keys && !options.dry_run) {
        const Swap lock(options.root(), options.sync);
        remember_keys(options.root(), options.trusted, options.sync);
    }
    return {.state = existing, .was_there = confirm_records(bundle, options, workers)};
}

void enforce_for_install(const Findings& findings, const InstallOptions& options) {
    enforce(findings, options.allowed, "install at " + options.root());
}

/// One install into a new prefix.
struct NewPrefix {
    const Bundle& bundle; ///< has the bytes
    const Bundle& target; ///< has the index; it is `bundle`, unless that is a delta
    const Plan& plan;
    const InstallOptions& options;
    const Donors& donors;
    Reuse reuse;

    Staging staging() {
        return {.bundle = bundle, .coming = plan, .reuse = reuse, .action = "install at " + options.root()};
    }

    Findings check_room_at(const std::string& root) const {
        // While post-link scripts run, each linked file is a copy.
        const bool runs_scripts = options.run_scripts && !packages_with_scripts(target.index(), plan).empty();
        return check_disk(plan, root,
                          reuse.expected_sharing(root, runs_scripts ? Linking::none : options.linking));
    }
};

InstallResult dry_run_install(NewPrefix& job, Workers& workers) {
    const InstallOptions& options = job.options;
    const auto reading = lock_prefix_for_reading(options.root());
    if (const auto existing = Transaction::survey(options.root())) {
        return accept_existing(*existing, job.bundle, options, workers);
    }
    enforce_for_install(job.check_room_at(options.root()), options);
    try_staging(job.staging(), /*with_installer=*/true, workers);
    return {
        .state = {.name = job.target.index().name, .bundle_id = job.target.id(), .prefix = options.prefix}};
}

/// Writes everything but the state file, whose content it returns.
PrefixState stage_install(NewPrefix& job, const std::string& staging, Workers& workers) {
    const InstallOptions& options = job.options;
    stage_files(job.staging(), {.root = staging, .prefix = options.prefix, .sync = options.sync}, workers);
    PrefixState state = derive_files(job.target, job.plan,
                                     {.root = staging, .into = staging, .prefix = options.prefix}, workers);
    state.trusted = options.trusted;
    return state;
}

/// What the post-link scripts change goes into `state`.
void commit_with_scripts(Transaction& transaction, const NewPrefix& job, PrefixState& state) {
    const auto packages = packages_with_scripts(job.target.index(), job.plan);
    if (packages.empty() || !job.options.run_scripts) {
        warn_of_skipped_scripts(packages);
        transaction.commit(state, nullptr);
        return;
    }
    FolderContents added; // not needed, since a transaction that fails looks at every file
    transaction.commit(state, [&] {
        const UnlinkedFiles copies(state.prefix, job.plan, Sync::no); // a crash undoes the whole install
        run_post_link(packages, job.plan, {}, state, added);
        copies.link_again(job.donors);
    });
}

InstallResult install_new_prefix(NewPrefix job, Workers& workers) {
    const InstallOptions& options = job.options;
    enforce_for_install(preflight(job.target.index(), job.plan, options), options);
    if (options.dry_run) {
        return dry_run_install(job, workers);
    }
    DonorLocks donor_locks(job.donors, options.root());
    Swap::recover(options.root());
    Transaction transaction(options.root(), options.sync);
    if (transaction.existing()) {
        return accept_existing(*transaction.existing(), job.bundle, options, workers);
    }
    donor_locks.lock_the_rest();
    // The free space is measured only now that a killed install's files are gone.
    const std::string& staging = transaction.staging();
    enforce_for_install(job.check_room_at(staging), options);
    enforce_for_install(try_file_system(job.plan, staging), options);
    PrefixState state = stage_install(job, staging, workers);
    commit_with_scripts(transaction, job, state);
    return {.state = state, .reused = job.reuse.counts()};
}

InstallResult install_with(const Bundle& bundle, const Bundle& target, const Plan& plan, const Donors& donors,
                           const InstallOptions& options, Workers& workers) {
    return install_new_prefix({.bundle = bundle,
                               .target = target,
                               .plan = plan,
                               .options = options,
                               .donors = donors,
                               .reuse = Reuse(plan, donors, nullptr, options.linking)},
                              workers);
}

Error delta_without_donor(const Bundle& delta, const InstallOptions& options) {
    const std::string prefix = has_records(options.root()) ? options.prefix : "DIR";
    return {Exit::usage,
            fmt::format("cannot install {}: it is a delta, which only changes an install of {}", delta.name(),
                        delta.index().delta->base),
            "for a new prefix, add --reuse with such an install, or give the full bundle; apply this one to "
            "such an install with: " +
                own_command({"update", delta.name(), "--prefix", prefix})};
}

InstallResult install_delta(const Bundle& delta, const Donors& donors, const InstallOptions& options,
                            Workers& workers) {
    if (const std::optional<Bundle> target = target_among(delta, donors, nullptr)) {
        return install_with(delta, *target, read_plan(*target, workers), donors, options, workers);
    }
    const std::optional<PrefixState> existing = Transaction::survey(options.root());
    if (existing && existing->bundle_id.hex() == installed_id(delta)) {
        return accept_existing(*existing, delta, options, workers); // the donor has moved on since
    }
    throw Error(Exit::failure,
                fmt::format("cannot install {}: it is a delta for {}, but {}", delta.name(),
                            delta.index().delta->base, describe_donors(donors)),
                "give --reuse an install of that bundle, or carry the full bundle");
}

} // namespace

InstallResult install(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    require_own_platform(bundle);
    const bool names_another_prefix = std::ranges::any_of(options.donors, [&](const auto& donor) {
        return fs::real_path(donor) != fs::real_path(options.root());
    });
    if (bundle.index().delta && !names_another_prefix) {
        throw delta_without_donor(bundle, options);
    }
    const Donors donors = open_donors(options, workers);
    return bundle.blaming([&] {
        if (bundle.index().delta) {
            return install_delta(bundle, donors, options, workers);
        }
        return install_with(bundle, bundle, read_plan(bundle, workers), donors, options, workers);
    });
}

InstallResult install(const Bundle& bundle, const Plan& plan, const InstallOptions& options,
                      Workers& workers) {
    const Donors donors = open_donors(options, workers);
    return bundle.blaming([&] { return install_with(bundle, bundle, plan, donors, options, workers); });
}

} // namespace envpack
