#include "install/update.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "install/clearance.hpp"
#include "install/derive.hpp"
#include "install/disk.hpp"
#include "install/post_link.hpp"
#include "install/preflight.hpp"
#include "install/swap.hpp"
#include "install/unpack.hpp"

#include <algorithm>
#include <deque>

namespace envpack {
namespace {

bool is_same(const PlannedFile& a, const PlannedFile& b) {
    const FileEntry& x = *a.entry;
    const FileEntry& y = *b.entry;
    return x.type == y.type && x.sha256 == y.sha256 && x.executable == y.executable &&
           x.patches == y.patches && a.target() == b.target() &&
           (x.mtime == y.mtime || !a.path.ends_with(".py")); // bytecode is valid for one time
}

class Update {
public:
    Update(const Installation& old, const Bundle& bundle, const Bundle& target, const InstallOptions& options,
           Workers& workers)
        : m_old(old), m_bundle(bundle), m_target(target), m_options(options), m_workers(workers),
          m_tables(target.read_tables(workers)), m_plan(make_plan(target.index(), m_tables)) {}

    void decide() {
        const std::string action = "update " + m_old.root;
        enforce(preflight(m_target.index(), m_plan, m_options), m_options.allowed, action);
        choose_files();
        choose_derived();
        Strings coming = m_records;
        for (const PlannedFile& file : m_coming.files) {
            coming.push_back(file.path);
            append(coming, file.path.ends_with(".dist-info/METADATA")
                               ? other_versions(path::parent(file.path))
                               : Strings());
        }
        std::set_difference(m_plan.folders.begin(), m_plan.folders.end(), m_old.plan.folders.begin(),
                            m_old.plan.folders.end(), std::back_inserter(m_coming.folders));
        m_clearance = clear_the_way(m_old, m_leaving, coming, m_coming.folders, m_workers);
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
        enforce(check_disk(m_coming, m_old.root), m_options.allowed, action);
    }

    State apply(Swap& swap) {
        const std::string staging = swap.staging();
        enforce(try_file_system(m_plan, staging), m_options.allowed, "update " + m_old.root);
        stage(staging);
        Strings pruned = m_clearance.pruned;
        std::set_difference(m_old.plan.folders.begin(), m_old.plan.folders.end(), m_plan.folders.begin(),
                            m_plan.folders.end(), std::back_inserter(pruned));
        std::erase_if(pruned, [&](const auto& folder) {
            return std::binary_search(m_plan.folders.begin(), m_plan.folders.end(), folder);
        });
        swap.take_out(m_clearance.out, pruned);
        swap.move_in(fs::list_files(staging), m_coming.folders);

        State state =
            derive_files(m_target, m_plan, {m_old.root, staging, m_options.prefix, m_kept}, m_workers);
        state.trusted = m_options.trusted;
        swap.move_in(fs::list_files(staging), {});
        state.scripted = m_scripted;
        if (m_scripts_changed && m_options.run_scripts) {
            run_scripts(swap, state);
        } else if (m_scripts_changed) {
            warn_of_skipped_scripts(packages_with_scripts(m_target.index(), m_plan));
        }
        write_file(path::join(staging, state_file), encode_state(state));
        swap.move_in({std::string(state_file)}, {});
        swap.commit(Swap::Backup::keep);
        return state;
    }

private:
    bool is_repair() const { return m_target.id() == m_old.state.bundle_id; }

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

    bool is_unchanged(const Package& package) const {
        const auto& packages = m_target.index().packages;
        return std::find(packages.begin(), packages.end(), package) != packages.end() &&
               m_target.index().python == m_old.head.index().python;
    }

    void choose_files() {
        const Differences damage = is_repair() ? compare_with_disk(m_old, m_workers) : Differences();
        m_damaged.insert(damage.changed.begin(), damage.changed.end());
        m_damaged.insert(damage.missing.begin(), damage.missing.end());
        for (const auto& path : std::set(m_damaged)) {
            if (const auto& python = m_target.index().python; python && python->is_source(path)) {
                m_damaged.insert(python->bytecode_path(path));
            }
        }
        const auto stays = [&](const PlannedFile& file, const Plan& other) {
            const PlannedFile* twin = other.find(file.path);
            return twin != nullptr && is_same(file, *twin) && !m_damaged.contains(file.path);
        };
        std::copy_if(m_plan.files.begin(), m_plan.files.end(), std::back_inserter(m_coming.files),
                     [&](const PlannedFile& file) { return !stays(file, m_old.plan); });
        for (const PlannedFile& file : m_old.plan.files) {
            if (!stays(file, m_plan)) {
                m_leaving.push_back(file.path);
            }
        }
        const auto scripts = [](const Index& index, const Plan& plan) {
            std::vector<Package> packages;
            for (const Package* package : packages_with_scripts(index, plan)) {
                packages.push_back(*package);
            }
            return packages;
        };
        m_scripts_changed = scripts(m_target.index(), m_plan) != scripts(m_old.head.index(), m_old.plan);
        for (const auto& [path, print] : m_old.state.scripted) { // all scripts run again if one has changed
            const bool own = m_old.plan.find(path) == nullptr && !m_old.state.derived.contains(path);
            if (own && m_scripts_changed) {
                m_leaving.push_back(path);
            } else if (!has(m_leaving, path)) {
                m_scripted[path] = print;
            }
        }
    }

    void choose_derived() {
        const Index& index = m_target.index();
        const Index& before = m_old.head.index();
        const auto sets_variables = [](const std::string& path) {
            return path::parent(path) == variables_folder;
        };
        const bool same_activation =
            index.name == before.name && index.variables == before.variables &&
            std::none_of(m_leaving.begin(), m_leaving.end(), sets_variables) &&
            std::none_of(m_coming.files.begin(), m_coming.files.end(),
                         [&](const PlannedFile& file) { return sets_variables(file.path); });
        std::set<std::string> same_records;
        for (const Package& package : before.packages) {
            if (is_unchanged(package)) {
                same_records.insert(record_path(package));
            }
        }
        for (const auto& [path, digest] : m_old.state.derived) {
            const PlannedFile* source = m_old.plan.find(source_of_bytecode(path));
            const bool theirs =
                (path == history_file || (path.starts_with("bin/activate") && same_activation)) &&
                m_old.condition(path) == Condition::changed;
            const bool same = same_records.contains(path) ||
                              (source != nullptr && is_unchanged(*source->package)) ||
                              (path == installer_file() && index.installer == before.installer);
            if ((theirs || same) && !m_damaged.contains(path)) {
                m_kept[path] = digest;
            } else {
                m_leaving.push_back(path);
            }
        }
        append(m_leaving, {std::string(state_file), std::string(head_file)});
        for (const Package& package : index.packages) {
            if (!record_path(package).empty() && !m_kept.contains(record_path(package))) {
                m_records.push_back(record_path(package));
            }
        }
    }

    /// A delta has files by their content; the rest is in the prefix already, perhaps under another name.
    void stage(const std::string& staging) const {
        const Destination destination{staging, m_options.prefix, m_options.sync,
                                      !m_kept.contains(installer_file())};
        const Tables carried_tables = m_bundle.index().delta ? m_bundle.read_tables(m_workers) : Tables();
        std::map<std::string_view, std::pair<const FileEntry*, const LayerUse*>> carried;
        for (const Package& package : m_bundle.index().packages) {
            for (const LayerUse& layer : package.layers) {
                if (const auto table = carried_tables.find(layer.id); table != carried_tables.end()) {
                    for (const FileEntry& entry : *table->second) {
                        carried[entry.sha256.view()] = {&entry, &layer};
                    }
                }
            }
        }
        Plan unpacked;
        std::deque<FileEntry> entries;
        std::vector<const PlannedFile*> copied;
        std::set<std::string> folders{std::string(state_folder)};
        for (const PlannedFile& file : m_coming.files) {
            for (auto folder = path::parent(file.path); !folder.empty() && folders.emplace(folder).second;) {
                folder = path::parent(folder);
            }
            if (!m_bundle.index().delta || file.entry->type != FileType::file) {
                unpacked.files.push_back(file);
            } else if (const auto found = carried.find(file.entry->sha256.view());
                       found != carried.end() && found->second.first->size == file.entry->size) {
                entries.emplace_back(*file.entry).offset = found->second.first->offset;
                unpacked.files.push_back({file.path, &entries.back(), file.package, found->second.second});
            } else {
                copied.push_back(&file);
            }
        }
        unpacked.folders.assign(folders.begin(), folders.end());
        unpack(m_bundle, unpacked, destination, m_workers);
        copy_from_prefix(copied, staging);
    }

    void copy_from_prefix(const std::vector<const PlannedFile*>& files, const std::string& staging) const {
        std::multimap<std::string_view, const PlannedFile*> installed;
        for (const PlannedFile& file : m_old.plan.files) {
            installed.emplace(file.entry->sha256.view(), &file);
        }
        m_workers.for_each(files.size(), [&](size_t i) {
            const FileEntry& entry = *files[i]->entry;
            File output = File::create(path::join(staging, files[i]->path),
                                       entry.executable ? Executable::yes : Executable::no);
            const auto [first, last] = installed.equal_range(entry.sha256.view());
            if (entry.size > 0 && std::none_of(first, last, [&](const auto& one) {
                    return m_old.copy(*one.second, entry, m_options.prefix, output);
                })) {
                throw Error(
                    Exit::failure,
                    fmt::format("cannot update {}: the delta counts on {}, which was changed or removed here",
                                m_old.root, first == last ? files[i]->path : first->second->path),
                    "update from the full bundle; nothing was changed");
            }
            output.set_mtime(entry.mtime);
            output.close();
        });
    }

    void run_scripts(Swap& swap, State& state) const {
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
    const Tables m_tables;
    const Plan m_plan;
    Plan m_coming;
    Strings m_leaving;
    Strings m_records; ///< that will be made
    std::set<std::string> m_damaged;
    std::map<std::string, Digest> m_kept;
    std::map<std::string, std::string> m_scripted;
    bool m_scripts_changed = false;
    Clearance m_clearance;
};

Installed update_to(const Bundle& bundle, InstallOptions options, Workers& workers) {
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
    return {swap ? change.apply(*swap) : State{target.index().name, target.id(), options.prefix}, false,
            package_changes(old.head.index(), target.index())};
}

} // namespace

Installed update(const Bundle& bundle, const InstallOptions& options, Workers& workers) {
    try {
        return update_to(bundle, options, workers);
    } catch (const Error& error) {
        throw bundle.blame(error);
    }
}

} // namespace envpack
