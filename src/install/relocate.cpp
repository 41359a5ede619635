#include "install/relocate.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "install/clearance.hpp"
#include "install/derive.hpp"
#include "install/preflight.hpp"
#include "install/repair.hpp"
#include "install/stray_paths.hpp"
#include "platform/platform.hpp"
#include "prefix/installation.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/origin.hpp"
#include "prefix/package_records.hpp"
#include "prefix/prefix_files.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/swap.hpp"

#include <algorithm>

namespace envpack {
namespace {

void require_environment(const std::string& root) {
    const std::string_view marks[] = {state_folder, conda_meta_folder, venv_config_file,
                                      native_layout().usual_activation()};
    for (const std::string_view mark : marks) {
        if (fs::exists(path::join(root, mark))) {
            return;
        }
    }
    throw Error(Exit::usage,
                fmt::format("cannot relocate {}: it is neither a conda environment nor a virtualenv", root),
                "move or copy the environment first, and give --prefix its new place");
}

void warn_of_missing_base_python(const std::string& root) {
    const std::string home = venv_setting(root, "home");
    if (!home.empty() && !fs::exists(path::join(root, native_layout().python))) {
        report::warn(fmt::format("the virtualenv's own Python, in {}, is not on this machine", home),
                     "install the same version there, or run `envpack pack` on the machine that has it");
    }
}

/// Those of `rewritten` that no package and no tool has put there are named, since they are somebody's work.
void warn_of_users_files(const MovedEnvironment& environment, const Strings& rewritten) {
    path::Set paths;
    for (const auto& path : rewritten) {
        const bool is_a_tools = path::within(path, conda_meta_folder) || path == venv_config_file ||
                                path.starts_with(native_layout().usual_activation());
        const Installation* installation = environment.installation;
        bool is_users = !is_a_tools;
        if (installation != nullptr) {
            is_users = installation->is_users(path) || installation->state.unclaimed.contains(path);
        }
        if (is_users) {
            paths.insert(path);
        }
    }
    for (const auto& record : list_records(environment.root)) {
        if (paths.empty()) {
            return;
        }
        for (const auto& path : read_recorded_package(environment.root, record).files) {
            if (environment.installation == nullptr || !environment.installation->knows(path)) {
                paths.erase(path);
            }
        }
    }
    if (!paths.empty()) {
        report::warn(fmt::format("the new prefix replaces the old one in {} of your own:{}",
                                 counted(paths.size(), "file"), listed_paths({paths.begin(), paths.end()})));
    }
}

class Relocation {
public:
    Relocation(MovedEnvironment environment, Strings paths, Workers& workers)
        : m_environment(std::move(environment)), m_root(m_environment.root),
          m_installation(m_environment.installation), m_workers(workers), m_paths(std::move(paths)),
          m_repairs(m_paths.size()) {}

    /// Changes nothing on the disk.
    RelocateResult decide(const AllowedRules& allowed) {
        find_repairs();
        RelocateResult result = summary();
        warn_of_mentions(result.left, shown_prefixes());
        warn_of_stray_paths(m_environment, m_paths);
        warn_of_unreadable_files();
        warn_of_users_files(m_environment, paths_of(Repair::Kind::found_sites));
        warn_of_missing_base_python(m_root);
        enforce(check_new_prefix(), allowed, "relocate to " + m_root);
        require_writable(m_root, paths_to_repair(), "relocate " + m_root);
        return result;
    }

    void apply(Swap& swap) {
        const std::string staging = swap.staging();
        stage_repairs(staging);
        Strings leaving = paths_to_repair();
        if (m_installation != nullptr) {
            choose_derived_files(leaving);
            follow_scripted_files(staging);
        }
        refuse_changed_files();
        swap.take_out(leaving, {});
        swap.move_in(fs::list_files(staging), {});

        // These steps read the repaired files, and run the repaired Python.
        stage_bytecode(staging);
        if (m_installation != nullptr) {
            stage_derived_files(staging);
        }
        const Strings made = fs::list_files(staging);
        swap.inherit_permissions(made);
        swap.move_in(made, {});
        swap.commit(Backup::discard);
    }

private:
    /// Each once, however Windows' files spell it.
    Strings shown_prefixes() const {
        Strings prefixes;
        for (const auto& prefix : m_environment.former_prefixes) {
            add_unique(prefixes, path::normal(path::from_native(prefix)));
        }
        return prefixes;
    }

    void find_repairs() {
        report::step(fmt::format("Looking for {} in {}", join(shown_prefixes(), " and "),
                                 counted(m_paths.size(), "file")));
        m_workers.for_each(m_paths.size(), [&](size_t i) {
            m_repairs[i] = find_repair(m_environment, m_paths[i], Declared::nothing);
        });
        // conda's records are read only if they may make a difference.
        if (std::ranges::none_of(m_repairs, &Repair::keeps_mention)) {
            return;
        }
        const DeclaredFiles declared = read_declared_files(m_root);
        m_workers.for_each(m_paths.size(), [&](size_t i) {
            const auto found = declared.find(m_paths[i]);
            if (m_repairs[i].keeps_mention && found != declared.end()) {
                m_repairs[i] = find_repair(m_environment, m_paths[i], found->second);
            }
        });
    }

    Strings paths_of(Repair::Kind kind) const {
        Strings paths;
        for (size_t i = 0; i < m_paths.size(); ++i) {
            if (m_repairs[i].kind == kind) {
                paths.push_back(m_paths[i]);
            }
        }
        return paths;
    }

    void warn_of_unreadable_files() const {
        const Strings paths = paths_of(Repair::Kind::unreadable);
        if (!paths.empty()) {
            report::warn(fmt::format("skipping {} that this user may not read:{}",
                                     counted(paths.size(), "file"), listed_paths(paths)),
                         "if one of them names the old prefix, its owner must edit it");
        }
    }

    /// What a program has added to a file since it was copied would be lost.
    void refuse_changed_files() const {
        for (size_t i = 0; i < m_paths.size(); ++i) {
            const std::string location = path::join(m_root, m_paths[i]);
            if (m_repairs[i].is_rewrite() && stamp_of(fs::status(location)) != stamp_of(m_repairs[i].seen)) {
                throw being_changed(location);
            }
        }
    }

    RelocateResult summary() const {
        RelocateResult result;
        for (size_t i = 0; i < m_paths.size(); ++i) {
            if (m_repairs[i].is_rewrite()) {
                result.repaired.push_back(m_paths[i]);
            }
            if (m_repairs[i].keeps_mention) {
                result.left.push_back(m_paths[i]);
            }
        }
        return result;
    }

    /// Checks the files to be rewritten as an install checks a bundle's.
    Findings check_new_prefix() const {
        const Package owner{.name = "the environment"};
        Plan plan;
        for (size_t i = 0; i < m_paths.size(); ++i) {
            if (m_repairs[i].is_rewrite()) {
                plan.files.push_back(
                    {.path = m_paths[i], .entry = &m_repairs[i].entry, .package = &owner, .layer = nullptr});
            }
        }
        return check_prefix(native_platform().is_windows() && m_installation != nullptr ? m_installation->plan
                                                                                        : plan,
                            m_root);
    }

    void stage_repairs(const std::string& staging) const {
        m_workers.for_each(m_paths.size(), [&](size_t i) {
            if (m_repairs[i].is_rewrite()) {
                stage_repair(m_environment, m_paths[i], m_repairs[i], staging);
            }
        });
    }

    Strings paths_to_repair() const {
        Strings paths;
        for (size_t i = 0; i < m_paths.size(); ++i) {
            if (m_repairs[i].is_rewrite() || m_repairs[i].kind == Repair::Kind::bytecode) {
                paths.push_back(m_paths[i]);
            }
        }
        return paths;
    }

    /// Derived files leave and are made again, except the installer and those that anyone has changed.
    void choose_derived_files(Strings& leaving) {
        const PrefixState& state = m_installation->state;
        for (const auto& [path, digest] : state.derived) {
            const bool is_made_again = path != installer_file() && is_intact(path) &&
                                       !state.scripted.contains(path) && has_plain_parents(m_root, path);
            if (is_made_again) {
                leaving.push_back(path);
            } else {
                m_kept_derived[path] = digest;
            }
        }
        leaving.emplace_back(state_file);
        leaving.emplace_back(head_file);
    }

    /// A script's file that was intact before its repair must count as intact afterwards.
    void follow_scripted_files(const std::string& staging) {
        for (const auto& [path, recorded] : m_installation->state.scripted) {
            const Fingerprint staged = Fingerprint::of_path(path::join(staging, path));
            const bool is_renewed = staged != Fingerprint::absent() && is_intact(path);
            m_scripted.emplace(path, is_renewed ? staged : recorded);
        }
    }

    bool is_intact(const std::string& path) const {
        return m_installation->condition(path) == Condition::intact;
    }

    /// Bytecode of other Pythons and optimisation levels is only removed.
    void stage_bytecode(const std::string& staging) const {
        const Strings stale = paths_of(Repair::Kind::bytecode);
        if (stale.empty()) {
            return;
        }
        const std::string interpreter = path::join(m_root, native_layout().python);
        const Python python{.version = python_version(interpreter)};
        std::vector<PythonSource> sources;
        for (const auto& path : stale) {
            const std::string source = source_of_bytecode(path);
            const std::string location = path::join(m_root, source);
            const fs::Status status = fs::status(location);
            if (status.kind == fs::Kind::file && python.bytecode_path(source) == path) {
                sources.push_back({.path = source, .mtime = status.mtime, .text = read_file(location)});
            }
        }
        const std::vector<std::string> compiled = try_compile_bytecode(interpreter, sources, m_workers);
        for (size_t i = 0; i < compiled.size(); ++i) {
            if (!compiled[i].empty()) {
                write_file(path::join(staging, python.bytecode_path(sources[i].path)), compiled[i]);
            }
        }
    }

    /// The state file is among them.
    void stage_derived_files(const std::string& staging) const {
        const Derivation derivation{
            .root = m_root, .into = staging, .prefix = m_root, .kept = m_kept_derived};
        PrefixState state = derive_files(m_installation->head, m_installation->plan, derivation, m_workers);
        state.trusted = m_installation->state.trusted;
        state.scripted = m_scripted;
        state.unclaimed = m_installation->state.unclaimed;
        write_file(path::join(staging, state_file), encode_state(state));
    }

    const MovedEnvironment m_environment;
    const std::string m_root;
    const Installation* m_installation; ///< null if another tool made the environment
    Workers& m_workers;
    const Strings m_paths;
    std::vector<Repair> m_repairs; ///< one for each of `m_paths`
    std::map<std::string, Digest> m_kept_derived;
    std::map<std::string, Fingerprint> m_scripted; ///< for the new state
};

} // namespace

RelocateResult relocate(const InstallOptions& options, Strings from, Workers& workers) {
    const std::string& root = options.prefix;
    require_environment(root);
    std::optional<FileLock> reading;
    std::optional<Swap> swap;
    if (options.dry_run) {
        reading = lock_prefix_for_reading(root);
    } else {
        swap.emplace(root, options.sync);
    }

    std::optional<Installation> installation;
    if (state_if_installed(root)) {
        installation.emplace(root, workers);
        from.insert(from.begin(), installation->state.prefix);
    } else if (from.empty()) {
        from = former_prefixes(root);
    }
    std::erase(from, root);
    if (from.empty()) {
        return {};
    }

    Strings paths = files_below(root);
    const MovedEnvironment environment{.root = root,
                                       .former_prefixes = all_spellings(root, paths, from),
                                       .installation = installation ? &*installation : nullptr};
    Relocation relocation(environment, std::move(paths), workers);
    RelocateResult result = relocation.decide(options.allowed);
    result.from = from;
    if (options.dry_run) {
        return result;
    }
    if (swap->backups().last_update) {
        report::warn("the last update can no longer be rolled back once the environment is relocated");
    }
    relocation.apply(*swap);
    return result;
}

} // namespace envpack
