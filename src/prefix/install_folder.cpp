#include "prefix/install_folder.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/layout.hpp"

namespace envpack {
namespace {

/// Drops the names that a file system keeps at its root for itself.
Strings without_system_folders(Strings names) {
    std::erase_if(names, [](const auto& name) { return has({"lost+found", ".snapshot", ".zfs"}, name); });
    return names;
}

/// The names in `root` that no install can have put there. An install's lock is older than any file that it
/// writes, so the lock is looked for last.
Strings names_without_owner(const std::string& root) {
    Strings names = without_system_folders(top_level_names(root));
    if (!fs::list(path::join(root, state_folder)).empty()) {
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
    if (!others.empty()) {
        throw Error(Exit::failure,
                    fmt::format("cannot install at {}: it holds other files ({})", root, join_some(others)),
                    "choose a new or empty folder; nothing was changed");
    }
}

void refuse_users_folder(const std::string& root) {
    // This looks twice, since an install that fails takes its files and then its lock away, and may do so
    // during the first look.
    if (!names_without_owner(root).empty()) {
        refuse_other_files(root, names_without_owner(root));
    }
}

void clear_state_folder(const std::string& root) {
    for (const auto& name : fs::list(path::join(root, state_folder))) {
        const std::string path = path::join(state_folder, name);
        if (path != lock_file && path != journal_file && path != staging_folder) {
            fs::remove_tree(path::join(root, path));
        }
    }
    fs::remove_tree(path::join(root, journal_file));
    fs::remove_tree(path::join(root, staging_folder));
}

void clear_install_folder(const std::string& root, const Strings& keep) {
    for (const auto& name : top_level_names(root)) {
        if (!has(keep, name)) {
            fs::remove_tree(path::join(root, name));
        }
    }
    clear_state_folder(root);
}

} // namespace envpack
