#include "install/install.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "install/derive.hpp"
#include "install/disk.hpp"
#include "install/post_link.hpp"
#include "install/preflight.hpp"
#include "install/unpack.hpp"
#include "prefix/swap.hpp"
#include "prefix/transaction.hpp"

namespace envpack {
namespace {

InstallResult found_installed(const PrefixState& existing, const Bundle& bundle,
                              const InstallOptions& options) {
    if (existing.bundle_id != bundle.id()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install at {}: it holds another bundle, {} ({})", options.root(),
                                existing.name, short_id(existing.bundle_id)),
                    "move it to this one with `envpack update`, or choose a new or empty folder; nothing was "
                    "changed");
    }
    refuse_moved(existing, options.prefix);
    if (!options.trusted.empty() && existing.trusted != options.trusted && !options.dry_run) {
        const Swap lock(options.root(), options.sync);
        remember_keys(options.root(), options.trusted, options.sync);
    }
    return {existing, true};
}

InstallResult install_plan(const Bundle& bundle, const Plan& plan, const InstallOptions& options,
                           Workers& workers) {
    const std::string root = options.root();
    const std::string action = "install at " + root;
    enforce(preflight(bundle.index(), plan, options), options.allowed, action);
    if (options.dry_run) {
        if (auto existing = Transaction::survey(root)) {
            return found_installed(*existing, bundle, options);
        }
        enforce(check_disk(plan, root), options.allowed, action);
        return {{bundle.index().name, bundle.id(), options.prefix}};
    }
    Swap::recover(root);
    Transaction transaction(root, options.sync);
    if (const auto& existing = transaction.existing()) {
        return found_installed(*existing, bundle, options);
    }
    const std::string& staging = transaction.staging();
    enforce(check_disk(plan, staging), options.allowed, action); // now that a killed install's files are gone
    enforce(try_file_system(plan, staging), options.allowed, action);
    unpack(bundle, plan, {staging, options.prefix, options.sync}, workers);
    PrefixState state = derive_files(bundle, plan, {staging, staging, options.prefix}, workers);
    state.trusted = options.trusted;

    const auto scripted = packages_with_scripts(bundle.index(), plan);
    std::function<void()> run_scripts;
    Strings added;
    if (options.run_scripts && !scripted.empty()) {
        run_scripts = [&] { run_post_link(scripted, plan, state, added); };
    } else {
        warn_of_skipped_scripts(scripted);
    }
    transaction.commit(state, run_scripts);
    return {state};
}

} // namespace

InstallResult install(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    if (const auto& delta = bundle.index().delta) {
        throw Error(
            Exit::usage,
            fmt::format("cannot install {}: it is a delta, which only changes an install of {}",
                        bundle.name(), delta->base),
            "apply it to such an install with `envpack update`; for a new prefix, give the full bundle");
    }
    const Plan plan = bundle.blaming([&] { return read_plan(bundle, workers); });
    return install(bundle, plan, options, workers);
}

InstallResult install(const Bundle& bundle, const Plan& plan, const InstallOptions& options,
                      Workers& workers) {
    return bundle.blaming([&] { return install_plan(bundle, plan, options, workers); });
}

} // namespace envpack
