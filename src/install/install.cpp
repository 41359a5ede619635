#include "install/install.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "install/derive.hpp"
#include "install/post_link.hpp"
#include "install/preflight.hpp"
#include "install/transaction.hpp"
#include "install/unpack.hpp"

namespace envpack {
namespace {

void refuse_other_install(const State& existing, const Bundle& bundle, const std::string& prefix) {
    if (existing.bundle_id != bundle.id()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install at {}: it holds another bundle, {} ({})", prefix,
                                existing.name, existing.bundle_id.hex().substr(0, 12)),
                    "choose a new or empty folder, or remove that environment first; nothing was changed");
    }
    open_environment(prefix); // refuses one that was moved here
}

Installed install_plan(const Bundle& bundle, const Plan& plan, const InstallOptions& options,
                       Workers& workers) {
    const std::string prefix = checked_prefix(options.prefix);
    enforce(preflight(bundle.index(), plan, prefix), options.allowed, "install at " + prefix);

    Transaction transaction(prefix, options.sync);
    if (const auto& existing = transaction.existing()) {
        refuse_other_install(*existing, bundle, prefix);
        return {*existing, true};
    }
    unpack(bundle, plan, transaction.staging(), prefix, options.sync, workers);
    const State state = derive_files(bundle, plan, transaction.staging(), prefix, workers);

    const auto scripted = packages_with_scripts(bundle.index(), plan);
    std::function<void()> run_scripts;
    if (options.run_scripts && !scripted.empty()) {
        run_scripts = [&] {
            for (const Package* package : scripted) {
                run_post_link(*package, state.activation());
            }
        };
    } else {
        for (const Package* package : scripted) {
            report::warn(fmt::format("the post-link script of {} was not run", package->label()));
        }
    }
    transaction.commit(state, run_scripts);
    return {state, false};
}

} // namespace

Installed install(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    try {
        const Tables tables = bundle.read_tables(workers);
        return install_plan(bundle, make_plan(bundle.index(), tables), options, workers);
    } catch (const Error& error) {
        throw bundle.blame(error);
    }
}

} // namespace envpack
