#include "install/update.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "install/changes.hpp"
#include "install/clearance.hpp"
#include "install/derive.hpp"
#include "install/disk.hpp"
#include "install/post_link.hpp"
#include "install/preflight.hpp"
#include "install/staging.hpp"
#include "prefix/swap.hpp"

#include <algorithm>

namespace envpack {
namespace {

class Update {
public:
    Update(const Installation& old, const Bundle& bundle, const Bundle& target, const InstallOptions& options,
           Workers& workers)
        : m_old(old), m_bundle(bundle), m_target(target), m_options(options), m_workers(workers),
          m_plan(read_plan(target, workers)) {}

    void decide() {
        const std::string action = "update " + m_old.root;
        enforce(preflight(m_target.index(), m_plan, m_options), m_options.allowed, action);
        m_changes = find_changes(m_old, m_target, m_plan, m_workers);
        Strings coming = m_changes.records;
        for (const PlannedFile& file : m_changes.coming.files) {
            coming.push_back(file.path);
            append(coming, file.path.ends_with(".dist-info/METADATA")
                               ? other_versions(path::parent(file.path))
                               : Strings());
        }
        m_clearance = clear_the_way(m_old, m_changes.leaving, coming, m_changes.coming.folders, m_workers);
        std::erase_if(m_clearance.conflicts,
                      [&](const auto& path) { // the user has added what the bundle now brings
                          const PlannedFile* file = m_plan.find(path);
                          return file != nullptr && file->entry->patches.empty() &&
                                 fingerprint(m_old / path) == file->entry->sha256.hex();
                      });
        settle_conflicts(m_clearance.conflicts, m_options.force, action,
                         std::string("`update --rollback` brings them back") +
                             (m_bundle.index().delta && !m_options.force
                                  ? "; if a delta counts on one of them, it takes the full bundle"
                                  : ""));
        enforce(check_disk(m_changes.coming, m_old.root), m_options.allowed, action);
    }

    PrefixState apply(Swap& swap) {
        const std::string staging = swap.staging();
        enforce(try_file_system(m_plan, staging), m_options.allowed, "update " + m_old.root);
        stage_files(m_old, m_bundle, m_changes.coming,
                    {staging, m_options.prefix, m_options.sync, !m_changes.kept.contains(installer_file())},
                    m_workers);
        Strings pruned = m_clearance.pruned;
        std::set_difference(m_old.plan.folders.begin(), m_old.plan.folders.end(), m_plan.folders.begin(),
                            m_plan.folders.end(), std::back_inserter(pruned));
        std::erase_if(pruned, [&](const auto& folder) {
            return std::binary_search(m_plan.folders.begin(), m_plan.folders.end(), folder);
        });
        swap.take_out(m_clearance.out, pruned);
        swap.move_in(fs::list_files(staging), m_changes.coming.folders);

        PrefixState state = derive_files(m_target, m_plan,
                                         {m_old.root, staging, m_options.prefix, m_changes.kept}, m_workers);
        state.trusted = m_options.trusted;
        swap.move_in(fs::list_files(staging), {});
        state.scripted = m_changes.scripted;
        if (m_changes.scripts_changed && m_options.run_scripts) {
            run_scripts(swap, state);
        } else if (m_changes.scripts_changed) {
            warn_of_skipped_scripts(packages_with_scripts(m_target.index(), m_plan));
        }
        write_file(path::join(staging, state_file), encode_state(state));
        swap.move_in({std::string(state_file)}, {});
        swap.commit(Swap::Backup::keep);
        return state;
    }

private:
    /// The records of a version that the user's pip has put in place of this one. They must not outlive their
    /// files.
    Strings other_versions(std::string_view dist_info) const {
        const std::string site(path::parent(dist_info));
        const auto project = [](std::string_view name) { return lower(before(name, "-")); };
        Strings folders;
        for (const auto& name : fs::is_folder(m_old / site) ? fs::list(m_old / site) : Strings()) {
            const std::string metadata = fmt::format("{}/{}/METADATA", site, name);
            if (name.ends_with(".dist-info") && project(name) == project(path::name(dist_info)) &&
                m_plan.find(metadata) == nullptr && m_old.plan.find(metadata) == nullptr) {
                folders.push_back(path::join(site, name));
            }
        }
        return folders;
    }

    void run_scripts(Swap& swap, PrefixState& state) const {
        Strings added;
        try {
            run_post_link(packages_with_scripts(m_target.index(), m_plan), m_plan, state, added);
        } catch (...) {
            swap.adopt(added);
            throw;
        }
        swap.adopt(added);
    }

    const Installation& m_old;
    const Bundle& m_bundle; ///< has the bytes
    const Bundle& m_target; ///< has the index; the same, unless the other is a delta
    const InstallOptions& m_options;
    Workers& m_workers;
    const Plan m_plan;
    Changes m_changes;
    Clearance m_clearance;
};

InstallResult update_to(const Bundle& bundle, InstallOptions options, Workers& workers) {
    require_install(options.root());
    std::optional<Swap> swap;
    if (!options.dry_run) {
        swap.emplace(options.root(), options.sync);
    }
    const Installation old(options.root(), workers);
    refuse_moved(old.state, options.prefix);
    options.prefix = old.state.prefix; // the given one may be a link to it
    const auto& delta = bundle.index().delta;
    if (delta ? delta->target_id == old.state.bundle_id.hex()
              : bundle.id() == old.state.bundle_id && !options.force) {
        if (swap && !options.trusted.empty()) {
            remember_keys(old.root, options.trusted, options.sync);
        }
        return {old.state, true};
    }
    if (delta && delta->base_index != old.head.index_digest().hex()) {
        throw Error(Exit::failure,
                    fmt::format("cannot update {}: it holds {} ({}), and {} is a delta for {}", old.root,
                                old.state.name, short_id(old.state.bundle_id), bundle.name(), delta->base),
                    fmt::format("carry the full bundle, or take {} back and build with it as --base",
                                old / head_file));
    }
    const std::optional<Bundle> rebuilt = delta ? std::optional(target_of(bundle, old.head)) : std::nullopt;
    const Bundle& target = rebuilt ? *rebuilt : bundle;
    Update change(old, bundle, target, options, workers);
    change.decide();
    return {swap ? change.apply(*swap) : PrefixState{target.index().name, target.id(), options.prefix}, false,
            package_changes(old.head.index(), target.index())};
}

} // namespace

std::optional<PrefixState> recovered_state(const InstallOptions& options) {
    if (!options.dry_run) {
        Swap::recover(options.root());
    }
    return read_state(options.root());
}

InstallResult update(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    return bundle.blaming([&] { return update_to(bundle, options, workers); });
}

} // namespace envpack
