#include "base/fs.hpp"
#include "base/path.hpp"
#include "install/clearance.hpp"
#include "install/update.hpp"
#include "prefix/swap.hpp"

namespace envpack {

InstallResult roll_back(const InstallOptions& options, Workers& workers) {
    require_install(options.root());
    Swap swap(options.root(), options.sync);
    const Installation now(options.root(), workers);
    refuse_moved(now.state, options.prefix);
    if (!swap.previous()) {
        if (swap.finished_a_rollback()) {
            return {now.state, true};
        }
        throw Error(Exit::failure, fmt::format("cannot roll back {}: it keeps no earlier state", now.root),
                    "only the last update can be undone, and not after `relocate`; `update` takes an older "
                    "bundle too");
    }
    const SwapRecord last = *swap.previous();
    swap.reverse();
    const Bundle earlier(std::make_unique<File>(File::open(path::join(swap.staging(), head_file))),
                         "of the earlier state");
    PrefixState state = read_state(swap.staging()).value_or(PrefixState());
    const InstallResult result{state, false, package_changes(now.head.index(), earlier.index())};
    Clearance clearance = clear_the_way(now, last.in, last.out, last.pruned, workers);
    settle_conflicts(clearance.conflicts, options.force, "roll back " + now.root, "they are lost");
    if (options.dry_run) {
        return result;
    }
    remember_keys(swap.staging(), now.state.trusted, options.sync);
    append(clearance.pruned, last.made);
    swap.take_out(clearance.out, clearance.pruned);
    swap.move_in(last.out, last.pruned);
    swap.commit(Swap::Backup::discard);
    return result;
}

} // namespace envpack
