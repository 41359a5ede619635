#include "base/path.hpp"
#include "install/clearance.hpp"
#include "install/update.hpp"
#include "prefix/swap.hpp"

namespace envpack {
namespace {

/// What rolling back to the files in `backup` results in.
InstallResult rollback_result(const Installation& now, const std::string& backup) {
    File head = File::open(path::join(backup, head_file));
    const Bundle earlier(std::make_unique<File>(std::move(head)), "of the earlier state");
    return {.state = read_state(backup).value_or(PrefixState()),
            .changes = package_changes(now.head.index(), earlier.index())};
}

/// Takes out what `update` brought in, and brings back what it took out.
void swap_back(Swap& swap, const SwapRecord& update, const Clearance& clearance) {
    Strings pruned = clearance.pruned;
    append(pruned, update.made);
    swap.take_out(clearance.out, pruned);
    swap.move_in(update.out, update.pruned);
    swap.commit(Swap::Backup::discard);
}

} // namespace

InstallResult roll_back(const InstallOptions& options, Workers& workers) {
    require_install(options.root());
    Swap swap(options.root(), options.sync);
    const Installation now(options.root(), workers);
    refuse_moved(now.state, options.prefix);
    if (!swap.previous()) {
        if (swap.finished_a_rollback()) {
            return {.state = now.state, .was_there = true};
        }
        throw Error(Exit::failure, fmt::format("cannot roll back {}: it keeps no earlier state", now.root),
                    "only the last update can be undone, and not after `relocate`; `update` takes an older "
                    "bundle too");
    }
    const SwapRecord last_update = *swap.previous();
    swap.reverse();
    const std::string backup = swap.staging();
    InstallResult result = rollback_result(now, backup);
    const Clearance clearance =
        clear_the_way(now, last_update.in, last_update.out, last_update.pruned, workers);
    settle_conflicts(clearance.conflicts, options.force, "roll back " + now.root, "they are lost");
    if (options.dry_run) {
        return result;
    }
    remember_keys(backup, now.state.trusted, options.sync); // the trusted keys are not rolled back
    swap_back(swap, last_update, clearance);
    return result;
}

} // namespace envpack
