#include "prefix/backups.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "prefix/install_folder.hpp"
#include "prefix/installation.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/prefix_files.hpp"

namespace envpack {
namespace {

constexpr std::string_view backup_stem = "previous-";
constexpr std::string_view backup_files = "files";

std::string_view record_name(Backup backup) {
    return backup == Backup::keep ? "swap.json" : "spent.json";
}

struct FoundBackup {
    std::string folder;
    std::optional<Backup> fate;       ///< nothing if its swap was not committed
    std::optional<SwapRecord> record; ///< nothing if it is damaged, too
};

/// By number, so the oldest is first.
using FoundBackups = std::map<uint64_t, FoundBackup>;

FoundBackups find_backups(const std::string& root) {
    FoundBackups found;
    const std::string states = path::join(root, state_folder);
    for (const auto& name : fs::list(states)) {
        if (!name.starts_with(backup_stem)) {
            continue;
        }
        const std::optional<uint64_t> number = parse_number(name.substr(backup_stem.size()));
        if (!number) { // the user has made it
            continue;
        }
        FoundBackup& backup = found[*number];
        backup.folder = path::join(states, name);
        for (const Backup fate : {Backup::keep, Backup::discard}) {
            const std::string file = path::join(backup.folder, record_name(fate));
            if (!backup.fate && fs::is_present(file)) {
                backup.fate = fate;
                backup.record = decode_swap_record(read_file(file));
            }
        }
    }
    return found;
}

/// Only the newest swap that was committed counts. Null if there is none.
const FoundBackup* newest_committed(const FoundBackups& found) {
    for (auto backup = found.rbegin(); backup != found.rend(); ++backup) {
        if (backup->second.fate) {
            return &backup->second;
        }
    }
    return nullptr;
}

Backups summary_of(const FoundBackups& found) {
    const uint64_t next_number = found.empty() ? 1 : found.rbegin()->first + 1;
    Backups backups{.next = fmt::format("{}/{}{}/{}", state_folder, backup_stem, next_number, backup_files)};
    const FoundBackup* newest = newest_committed(found);
    if (newest != nullptr && newest->record) {
        backups.follows_a_rollback = newest->record->is_rollback;
        if (newest->fate == Backup::keep) {
            backups.last_update = newest->record;
        }
    }
    return backups;
}

/// A backup holds the records of the install that its files came from, so those tell whose each file is. This
/// finds what an earlier release displaced, and what a program wrote to a file that had already left.
Strings unsettled_users_files(const FoundBackup& backup) {
    const bool has_equal_successors =
        backup.fate == Backup::discard && backup.record && !backup.record->is_rollback;
    const std::string files = path::join(backup.folder, backup_files);
    if (has_equal_successors || !has_records(files)) { // as after a relocation, or an undo
        return {};
    }
    const FolderContents contents = contents_of(files);
    Strings paths = contents.files;
    Look look = Look::at_content;
    if (backup.record && backup.record->has_stamps()) {
        const path::Set settled(backup.record->settled.begin(), backup.record->settled.end());
        std::erase_if(paths, [&](const auto& path) { return settled.contains(path); });
        look = Look::at_size_and_time; // the swap has read them all
    }
    try {
        Workers workers(1);
        paths = users_files(Installation(files, workers), paths, look, workers);
    } catch (const LostRecords&) {
        std::erase_if(paths, is_in_pycache); // any other file may be the user's
    }
    append(paths, contents.unlistable);
    return paths;
}

void remove_backup(const std::string& root, const FoundBackup& backup) {
    const std::string files = path::join(backup.folder, backup_files);
    set_aside(files, unsettled_users_files(backup), path::join(root, kept_folder),
              "of yours from a backup that is no longer needed");
    // The records go after the files that they describe, in case of a kill.
    for (const auto& name : top_level_names(files)) {
        fs::remove_tree(path::join(files, name));
    }
    fs::remove_tree(backup.folder);
}

} // namespace

std::string record_file_of(const SwapRecord& record, Backup backup) {
    return path::join(path::parent(record.backup), record_name(backup));
}

Backups read_backups(const std::string& root) {
    return summary_of(find_backups(root));
}

Backups tidy_backups(const std::string& root) {
    const FoundBackups found = find_backups(root);
    Backups backups = summary_of(found);
    const FoundBackup* needed = backups.last_update ? newest_committed(found) : nullptr;
    // The oldest goes first, so that a kill cannot make it the newest again.
    try {
        for (const auto& [number, backup] : found) {
            if (&backup != needed) {
                remove_backup(root, backup);
            }
        }
    } catch (const FileInUse& obstacle) {
        report::warn(obstacle.what(), "it is only an old copy, which the next update removes");
    }
    return backups;
}

} // namespace envpack
