#include "prefix/install_folder.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/layout.hpp"
#include "prefix/installation.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/prefix_files.hpp"

namespace envpack {
namespace {

/// Drops the names that a file system keeps at its root for itself.
Strings without_system_folders(Strings names) {
    std::erase_if(names, [](const auto& name) {
        return has({"lost+found", ".snapshot", ".zfs", "System Volume Information", "$RECYCLE.BIN"}, name);
    });
    return names;
}

/// The names in `root` that no install can have put there. An install's lock is older than any file that it
/// writes, so the lock is looked for last.
Strings names_without_owner(const std::string& root) {
    Strings names = without_system_folders(top_level_names(root));
    Strings records = fs::list(path::join(root, state_folder));
    std::erase(records, path::name(kept_folder));
    if (!records.empty()) {
        names.emplace_back(state_folder);
    }
    if (fs::is_present(path::join(root, lock_file))) {
        return {};
    }
    return names;
}

} // namespace

Strings top_level_names(const std::string& root) {
    Strings names = fs::list(root);
    std::erase(names, state_folder);
    return names;
}

void refuse_other_files(const std::string& root, const Strings& names) {
    const Strings others = without_system_folders(names);
    if (others.empty()) {
        return;
    }
    std::string cause = fmt::format("it holds other files ({})", join_some(others));
    std::string hint = "choose a new or empty folder; nothing was changed";
    if (has_records(root) && !fs::is_present(path::join(root, journal_file))) {
        cause = fmt::format("it holds an install whose record {} is missing", state_file);
        hint = "nothing was changed; restore it with: " + restoring_command(root);
    }
    throw Error(Exit::failure, fmt::format("cannot install at {}: {}", root, cause), hint);
}

void refuse_users_folder(const std::string& root) {
    // This looks twice, since an install that fails takes its files and then its lock away, and may do so
    // during the first look.
    if (!names_without_owner(root).empty()) {
        refuse_other_files(root, names_without_owner(root));
    }
}

void rescue_from_unfinished_install(const std::string& root, const Strings& names,
                                    const InstallJournal& journal, const std::string& shelf) {
    std::optional<Bundle> head = read_head(root);
    if (!head) { // the records are the last to be moved in
        head = read_head(path::join(root, staging_folder));
    }
    if (!head) { // and the last to be removed
        return;
    }
    PrefixState state =
        journal.state.empty() ? PrefixState{.prefix = root} : decode_state(journal.state, root);
    Workers workers(1);
    const Installation unfinished(root, std::move(state), std::move(*head), workers);
    const FolderContents contents = contents_of(root);
    Strings paths = users_files(unfinished, contents.files, Look::at_size_and_time, workers);
    append(paths, contents.unlistable);
    std::erase_if(paths, [&](const auto& path) { return !has(names, before(path, "/")); });
    set_aside(root, paths, shelf, "that a script or another program wrote in the unfinished install");
}

void clear_state_folder(const std::string& root) {
    for (const auto& name : fs::list(path::join(root, state_folder))) {
        const std::string path = path::join(state_folder, name);
        if (path != lock_file && path != journal_file && path != staging_folder && path != kept_folder) {
            fs::remove_tree(path::join(root, path));
        }
    }
    fs::remove_tree(path::join(root, journal_file));
    fs::remove_tree(path::join(root, staging_folder));
}

void clear_install_folder(const std::string& root) {
    for (const auto& name : top_level_names(root)) {
        fs::remove_tree(path::join(root, name));
    }
    clear_state_folder(root);
}

} // namespace envpack
