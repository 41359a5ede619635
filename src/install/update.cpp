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

/// "Foo_Bar-1.0.dist-info" gives "foo_bar".
std::string project_of_dist_info(std::string_view name) {
    return lower(before(name, "-"));
}

class Update {
public:
    Update(const Installation& old, const Bundle& bundle, const Bundle& target, const InstallOptions& options,
           Workers& workers)
        : m_old(old), m_bundle(bundle), m_target(target), m_options(options), m_workers(workers),
          m_action("update " + old.root), m_plan(read_plan(target, workers)) {}

    /// Changes nothing on the disk.
    void decide() {
        enforce(preflight(m_target.index(), m_plan, m_options), m_options.allowed, m_action);
        m_changes = find_changes(m_old, m_target, m_plan, m_workers);
        m_clearance =
            clear_the_way(m_old, m_changes.leaving, paths_to_clear(), m_changes.coming.folders, m_workers);
        std::erase_if(m_clearance.conflicts, [&](const auto& path) { return has_new_content_already(path); });
        settle_conflicts(m_clearance.conflicts, m_options.force, m_action, fate_of_conflicts());
        enforce(check_disk(m_changes.coming, m_old.root), m_options.allowed, m_action);
    }

    PrefixState apply(Swap& swap) const {
        enforce(try_file_system(m_plan, swap.staging()), m_options.allowed, m_action);
        replace_planned_files(swap);
        PrefixState state = add_derived_files(swap);
        if (m_changes.scripts_changed) {
            run_scripts(swap, state);
        }
        add_state_file(swap, state);
        swap.commit(Swap::Backup::keep);
        return state;
    }

private:
    /// The paths at which nothing may be left when the new files come.
    Strings paths_to_clear() const {
        Strings paths = m_changes.coming_records;
        for (const PlannedFile& file : m_changes.coming.files) {
            paths.push_back(file.path);
            if (file.path.ends_with(".dist-info/METADATA")) {
                append(paths, other_versions(path::parent(file.path)));
            }
        }
        return paths;
    }

    /// The .dist-info folders of the versions that the user's pip has put in place of this one. They must not
    /// outlive their files.
    Strings other_versions(std::string_view dist_info) const {
        const std::string site_packages(path::parent(dist_info));
        if (!fs::is_folder(m_old / site_packages)) {
            return {};
        }
        const std::string project = project_of_dist_info(path::name(dist_info));
        Strings folders;
        for (const auto& name : fs::list(m_old / site_packages)) {
            if (!name.ends_with(".dist-info") || project_of_dist_info(name) != project) {
                continue;
            }
            const std::string metadata = fmt::format("{}/{}/METADATA", site_packages, name);
            if (m_plan.find(metadata) == nullptr && m_old.plan.find(metadata) == nullptr) {
                folders.push_back(path::join(site_packages, name));
            }
        }
        return folders;
    }

    /// Whether the user has put at `path` the very file that the new bundle brings.
    bool has_new_content_already(const std::string& path) const {
        const PlannedFile* file = m_plan.find(path);
        if (file == nullptr || !file->entry->patches.empty()) {
            return false;
        }
        return Fingerprint::of_path(m_old / path) == Fingerprint::of_content(file->entry->sha256);
    }

    std::string fate_of_conflicts() const {
        std::string fate = "`update --rollback` brings them back";
        if (m_bundle.index().delta && !m_options.force) {
            fate += "; if a delta counts on one of them, it takes the full bundle";
        }
        return fate;
    }

    void replace_planned_files(Swap& swap) const {
        const Destination destination{
            .root = swap.staging(),
            .prefix = m_options.prefix,
            .sync = m_options.sync,
            .with_installer = !m_changes.kept_derived.contains(installer_file()),
        };
        stage_files(m_old, m_bundle, m_changes.coming, destination, m_workers);
        swap.take_out(m_clearance.out, folders_to_prune());
        swap.move_in(fs::list_files(swap.staging()), m_changes.coming.folders);
    }

    /// The folders that may be left empty, and that the new bundle does not have.
    Strings folders_to_prune() const {
        const Strings& old_folders = m_old.plan.folders;
        const Strings& new_folders = m_plan.folders;
        Strings folders = m_clearance.pruned;
        std::set_difference(old_folders.begin(), old_folders.end(), new_folders.begin(), new_folders.end(),
                            std::back_inserter(folders));
        std::erase_if(folders, [&](const auto& folder) {
            return std::binary_search(new_folders.begin(), new_folders.end(), folder);
        });
        return folders;
    }

    /// They are made from the planned files, which must be in place.
    PrefixState add_derived_files(Swap& swap) const {
        const Derivation derivation{
            .root = m_old.root,
            .into = swap.staging(),
            .prefix = m_options.prefix,
            .kept = m_changes.kept_derived,
        };
        PrefixState state = derive_files(m_target, m_plan, derivation, m_workers);
        state.trusted = m_options.trusted;
        state.scripted = m_changes.kept_scripted;
        swap.move_in(fs::list_files(swap.staging()), {});
        return state;
    }

    /// The swap adopts the files that the scripts add, even if one fails, so that it can take them out again.
    void run_scripts(Swap& swap, PrefixState& state) const {
        const auto packages = packages_with_scripts(m_target.index(), m_plan);
        if (!m_options.run_scripts) {
            warn_of_skipped_scripts(packages);
            return;
        }
        Strings added;
        try {
            run_post_link(packages, m_plan, state, added);
        } catch (...) {
            swap.adopt(added);
            throw;
        }
        swap.adopt(added);
    }

    static void add_state_file(Swap& swap, const PrefixState& state) {
        write_file(path::join(swap.staging(), state_file), encode_state(state));
        swap.move_in({std::string(state_file)}, {});
    }

    const Installation& m_old;
    const Bundle& m_bundle; ///< has the bytes
    const Bundle& m_target; ///< has the index; it is `m_bundle`, unless that is a delta
    const InstallOptions& m_options;
    Workers& m_workers;
    const std::string m_action; ///< for messages
    const Plan m_plan;
    Changes m_changes;
    Clearance m_clearance;
};

bool is_up_to_date(const Installation& old, const Bundle& bundle, const InstallOptions& options) {
    if (const auto& delta = bundle.index().delta) {
        return delta->target_id == old.state.bundle_id.hex();
    }
    // A forced update to the installed bundle repairs the prefix.
    return bundle.id() == old.state.bundle_id && !options.force;
}

/// The head of the full bundle that `delta` stands for. Refuses a delta that was made for another base.
Bundle target_of_delta(const Installation& old, const Bundle& delta) {
    const Delta& made_for = *delta.index().delta;
    if (made_for.base_index != old.head.index_digest().hex()) {
        throw Error(Exit::failure,
                    fmt::format("cannot update {}: it holds {} ({}), and {} is a delta for {}", old.root,
                                old.state.name, short_id(old.state.bundle_id), delta.name(), made_for.base),
                    fmt::format("carry the full bundle, or take {} back and build with it as --base",
                                old / head_file));
    }
    return target_of(delta, old.head);
}

InstallResult update_to(const Bundle& bundle, InstallOptions options, Workers& workers) {
    require_install(options.root());
    std::optional<Swap> swap;
    if (!options.dry_run) {
        swap.emplace(options.root(), options.sync);
    }
    const Installation old(options.root(), workers);
    refuse_moved(old.state, options.prefix);
    options.prefix = old.state.prefix; // the given one may be a link to it
    if (is_up_to_date(old, bundle, options)) {
        if (!options.dry_run && !options.trusted.empty()) {
            remember_keys(old.root, options.trusted, options.sync);
        }
        return {.state = old.state, .was_there = true};
    }

    std::optional<Bundle> delta_target;
    if (bundle.index().delta) {
        delta_target = target_of_delta(old, bundle);
    }
    const Bundle& target = delta_target ? *delta_target : bundle;
    Update change(old, bundle, target, options, workers);
    change.decide();

    InstallResult result;
    if (options.dry_run) {
        result.state = {.name = target.index().name, .bundle_id = target.id(), .prefix = options.prefix};
    } else {
        result.state = change.apply(*swap);
    }
    result.changes = package_changes(old.head.index(), target.index());
    return result;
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
