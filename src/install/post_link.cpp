#include "install/post_link.hpp"

#include "activate/activated.hpp"
#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/script_guard.hpp"
#include "platform/platform.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/prefix_lock.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::chrono::hours script_timeout{1};
/// conda's scripts leave their messages for the user in this file, in the prefix.
constexpr std::string_view script_messages_file = ".messages.txt";

std::string script_path(const Package& package) {
    return native_layout().post_link_script(package.name);
}

std::string build_number_of(const Package& package) {
    const Json record = parse_checked_json(package.conda_record);
    const Json& number = member_of(record, "build_number");
    return number.is_number() ? dump_json(number) : "0";
}

/// With the variables that conda gives to a script.
Command script_command(const Package& package, const Activation& activation) {
    const std::string& prefix = activation.prefix;
    const Variables environment = with_activation(current_variables(), activation);
    Command command =
        activated(activation, script_words(path::join(prefix, script_path(package)), environment));
    command.folder = path::join(prefix, native_layout().programs);
    command.timeout = script_timeout;
    command.environment["PREFIX"] = path::to_native(prefix);
    command.environment[locked_prefix_variable] = prefix;
    command.environment["ROOT_PREFIX"] = path::to_native(prefix);
    command.environment["PKG_NAME"] = package.name;
    command.environment["PKG_VERSION"] = package.version;
    command.environment["PKG_BUILDNUM"] = build_number_of(package);
    return command;
}

void show_script_messages(const Package& package, const std::string& prefix) {
    const std::string file = path::join(prefix, script_messages_file);
    if (const auto text = try_read_file(file)) {
        if (!trim(*text).empty()) {
            report::step(fmt::format("{} says:{}", package.name, indented(*text)));
        }
        fs::remove_tree(file);
    }
}

void run_script(const Package& package, const Activation& activation) {
    report::step("Running the post-link script of " + package.label());
    const ProcessResult outcome = run_process(script_command(package, activation));
    show_script_messages(package, activation.prefix);
    if (!outcome.ok()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install {} at {}: its script {} {}", package.label(),
                                activation.prefix, script_path(package), outcome.summary()),
                    "such scripts may want the network; --no-scripts installs without them");
    }
}

struct Snapshot {
    std::map<std::string, fs::Status> files;
    path::Set folders;
};

Snapshot snapshot(const std::string& root) {
    const FolderContents contents = contents_of(root);
    warn_of_unlistable(root, contents);
    Snapshot found{.folders = {contents.folders.begin(), contents.folders.end()}};
    for (const auto& path : contents.files) {
        found.files[path] = fs::status(path::join(root, path));
    }
    return found;
}

bool was_written(const fs::Status& before, const fs::Status& now) {
    return before.size != now.size || before.mtime != now.mtime ||
           before.mtime_nanoseconds != now.mtime_nanoseconds;
}

/// Some file systems give every file one owner, or turn root into nobody, so this tries it.
uint32_t owner_of_new_files(const std::string& root) {
    const fs::TempFolder trial(path::join(root, state_folder));
    return fs::status(trial.path()).permissions.owner;
}

void record_new_folders(const Snapshot& before, const Snapshot& now, const std::string& root,
                        uint32_t scripts_user, FolderContents& added) {
    for (const auto& folder : now.folders) {
        const std::string location = path::join(root, folder);
        if (!before.folders.contains(folder) && fs::status(location).permissions.owner == scripts_user) {
            fs::NewFilesLike::apply_to(location);
            added.folders.push_back(folder);
        }
    }
}

/// Notes the files that were added since `before`, and those of envpack's own that were changed or removed.
/// Bytecode that Python has written is left out. What the scripts made becomes the prefix's owner's.
void record_changes(const Snapshot& before, const Plan& plan, const Strings& edited, PrefixState& state,
                    FolderContents& added) {
    const auto is_installed = [&](const std::string& path) {
        return (plan.find(path) != nullptr || state.derived.contains(path)) && !has(edited, path);
    };
    const Snapshot now = snapshot(state.prefix);
    const uint32_t scripts_user = owner_of_new_files(state.prefix);
    for (const auto& [path, status] : now.files) {
        const auto old = before.files.find(path);
        const bool was_added = old == before.files.end() && status.permissions.owner == scripts_user;
        const bool was_changed =
            old != before.files.end() && was_written(old->second, status) && is_installed(path);
        if (!was_added && !was_changed) {
            continue;
        }
        const std::string location = path::join(state.prefix, path);
        fs::NewFilesLike::apply_to(location);
        include_in_flush(location);
        if (source_of_bytecode(path).empty()) {
            state.scripted.insert_or_assign(path, Fingerprint::of_path(location));
            if (was_added) {
                added.files.push_back(path);
            }
        }
    }
    for (const auto& [path, status] : before.files) {
        if (!now.files.contains(path) && is_installed(path)) {
            state.scripted.insert_or_assign(path, Fingerprint::absent());
        }
    }
    record_new_folders(before, now, state.prefix, scripts_user, added);
}

/// The user's files that were not `guarded` can only be named.
void warn_of_written_files(const Snapshot& before, const Strings& guarded, const Plan& plan,
                           const PrefixState& state) {
    Strings written;
    for (const auto& [path, status] : before.files) {
        const bool is_installed =
            plan.find(path) != nullptr || state.derived.contains(path) || state.scripted.contains(path);
        if (is_installed || is_in_pycache(path) || has(guarded, path)) {
            continue;
        }
        if (was_written(status, fs::status(path::join(state.prefix, path)))) {
            written.push_back(path);
        }
    }
    if (!written.empty()) {
        report::warn(fmt::format("a post-link script, or a program beside it, has changed {} of yours:{}",
                                 counted(written.size(), "file"), listed_paths(written)));
    }
}

/// Nothing tells a script's file from one that a job wrote at the same time, unless the script spells its
/// path.
void note_unclaimed(const path::Set& named, const Strings& added, PrefixState& state) {
    for (const auto& path : added) {
        if (!named.contains(path)) {
            state.unclaimed.insert(path);
        }
    }
}

path::Set paths_in_scripts(const std::vector<const Package*>& packages, const std::string& root) {
    path::Set named;
    for (const Package* package : packages) {
        const std::string script = try_read_file(path::join(root, script_path(*package))).value_or("");
        named.merge(paths_in_script(script));
    }
    return named;
}

} // namespace

path::Set paths_in_script(std::string_view script) {
    path::Set named;
    const std::string text =
        contains(script, "%PREFIX%") ? replace_all(script, "\\", "/") : std::string(script);
    for (const auto& word : words(text, " \t\r\n\"';|&<>()")) {
        const std::string_view path = after(word, "/"); // what follows "$PREFIX/"
        if (path::is_safe(path)) {
            named.emplace(path);
        }
    }
    return named;
}

std::vector<const Package*> packages_with_scripts(const Index& index, const Plan& plan) {
    std::vector<const Package*> packages;
    for (const Package& package : index.packages) {
        if (package.kind == PackageKind::conda && plan.find(script_path(package)) != nullptr) {
            packages.push_back(&package);
        }
    }
    return packages;
}

void run_post_link(const std::vector<const Package*>& packages, const Plan& plan, const Strings& edited,
                   PrefixState& state, FolderContents& added) {
    const Snapshot before = snapshot(state.prefix);
    const path::Set named = paths_in_scripts(packages, state.prefix);
    Strings guarded = edited;
    for (const auto& path : named) {
        if (before.files.contains(path) && plan.find(path) == nullptr && !state.derived.contains(path)) {
            add_unique(guarded, path);
        }
    }
    const ScriptGuard guard(state.prefix, guarded);
    const auto take_stock = [&] {
        const Uninterruptible for_the_undo;
        record_changes(before, plan, edited, state, added);
        guard.finish();
        warn_of_written_files(before, guarded, plan, state);
    };
    try {
        for (const Package* package : packages) {
            run_script(*package, state.activation());
        }
    } catch (...) {
        take_stock();
        throw;
    }
    take_stock();
    note_unclaimed(named, added.files, state);
}

void warn_of_skipped_scripts(const std::vector<const Package*>& packages) {
    for (const Package* package : packages) {
        report::warn(fmt::format("the post-link script of {} was not run", package->label()));
    }
}

} // namespace envpack
