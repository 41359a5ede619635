#include "prefix/swap.hpp"

#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/table.hpp"
#include "platform/platform.hpp"
#include "prefix/file_moves.hpp"
#include "prefix/fingerprint.hpp"
#include "prefix/journal.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/late_clean_up.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/state.hpp"
#include "prefix/swap_undo.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

/// A folder that was made by whoever made the environment stands for all of it. The prefix's own folder may
/// be a mount point, or one that everybody may write to.
fs::Permissions permissions_of_prefix(const std::string& root) {
    for (const std::string_view name : {std::string_view(native_layout().programs), state_folder}) {
        const fs::Status status = fs::status(path::join(root, name));
        if (status.kind == fs::Kind::folder) {
            return status.permissions;
        }
    }
    return fs::status(root, fs::Follow::yes).permissions;
}

void refuse_read_only(const std::string& root) {
    const std::optional<fs::Space> space = fs::space(root);
    if (space && space->is_read_only) {
        throw Error(Exit::failure, fmt::format("cannot change {}: its file system is read-only", root),
                    "mount it for writing; if it is an image, mount it at the folder that it was exported "
                    "for, or export a new one");
    }
}

unsigned inherited_mode(const fs::Status& old_file, const fs::Status& new_file) {
    constexpr unsigned reading_bits = 0444;
    const unsigned mode = old_file.permissions.mode;
    if (!new_file.executable) {
        return mode & ~executable_bits;
    }
    if (old_file.executable) {
        return mode;
    }
    return mode | ((mode & reading_bits) >> 2U); // whoever may read it may run it
}

} // namespace

std::string Swap::operator/(std::string_view path) const {
    return path::join(m_root, path);
}

std::string Swap::staging() const {
    return *this / m_record.source;
}

std::string Swap::backup() const {
    return *this / m_record.backup;
}

void Swap::recover(const std::string& root) {
    if (journal_kind(root) == JournalKind::swap && fs::is_writable(path::join(root, state_folder))) {
        const Swap swap(root, Sync::yes); // its constructor does the undoing
    }
}

Swap::Swap(std::string root, Sync sync, DamagedJournal damaged)
    : m_root(std::move(root)), m_sync(sync), m_new_files(permissions_of_prefix(m_root), m_root) {
    refuse_read_only(m_root);
    while (!m_lock) {
        fs::make_folders(*this / state_folder);
        m_lock = lock_prefix(m_root, m_root);
    }
    m_flushed = File::open(*this / state_folder);
    const JournalKind journal = journal_kind(m_root);
    if (journal == JournalKind::swap) {
        report::step(fmt::format("Undoing an unfinished change of {}", m_root));
        undo_swap(m_root, decode_swap_record(read_file(*this / journal_file)).value());
        drop_journal();
    } else if (journal != JournalKind::damaged || damaged == DamagedJournal::refuse) {
        refuse_unfinished(m_root);
    }
    remove_temporary_files();
    m_backups = tidy_backups(m_root);
    m_record = {.source = std::string(staging_folder), .backup = m_backups.next};
    fs::make_folders(staging());
}

Swap::~Swap() {
    try {
        if (m_phase == Phase::journalled && fs::is_present(*this / journal_file)) {
            const Uninterruptible undoing;
            undo_swap(m_root, m_record);
            m_phase = Phase::undone;
        }
        try {
            clean_up(/*with_backups=*/true);
        } catch (const Interrupted&) {
            // An old backup may have files of the user's, whose new place must be told. It waits for the next
            // swap.
            const bool with_backups = m_phase != Phase::committed;
            finish_clean_up(m_root, m_lock, m_flushed, [&] { clean_up(with_backups); });
        }
    } catch (const std::exception& problem) {
        report::warn(problem.what(), "the next command on this prefix finishes the clean-up");
    }
}

void Swap::clean_up(bool with_backups) {
    if (m_phase == Phase::undone) {
        drop_journal();
    }
    remove_temporary_files();
    if (with_backups) {
        tidy_backups(m_root);
    }
    release_lock();
}

void Swap::release_lock() {
    withdraw_claims(*m_lock);
    if (!has_records(m_root)) { // another tool's environment is left as it was found
        fs::remove_tree(*this / lock_file);
        m_lock.reset();
        m_flushed = File(); // Windows keeps an open folder
        fs::remove_if_empty(*this / state_folder);
    }
}

void Swap::remove_temporary_files() const {
    for (const auto& name : fs::list(*this / state_folder)) {
        const std::string path = path::join(state_folder, name);
        if (path == staging_folder || name.ends_with(".tmp")) {
            fs::remove_tree(*this / path);
        }
    }
}

void Swap::reverse() {
    m_record.source = m_backups.last_update.value().backup;
    m_record.is_rollback = true;
}

void Swap::flush() const {
    if (m_sync == Sync::yes) {
        m_flushed.sync_file_system();
    }
}

void Swap::write_journal() {
    flush();
    throw_if_interrupted();
    m_phase = Phase::journalled;
    replace_file(*this / journal_file, encode_swap_record(m_record), m_sync);
}

void Swap::take_out(const Strings& paths, const Strings& folders) {
    Strings present = paths;
    std::erase_if(present, [&](const auto& path) { return !fs::is_present(*this / path); });
    append(m_record.out, present);
    m_out.insert(present.begin(), present.end());
    for (const auto& folder : path::Set(folders.begin(), folders.end())) {
        // What seems to be below a link that leaves is somewhere else.
        const bool leaves = m_out.contains(folder) || path::has_ancestor_in(m_out, folder);
        if (!leaves && fs::status(*this / folder).kind == fs::Kind::folder) {
            m_record.pruned.push_back(folder);
        }
    }
    write_journal();
    for (const auto& path : present) {
        move_to_backup(path);
    }
    // The deepest goes first, since that may leave its parent empty.
    for (auto folder = m_record.pruned.rbegin(); folder != m_record.pruned.rend(); ++folder) {
        fs::remove_if_empty(*this / *folder);
    }
}

void Swap::move_to_backup(const std::string& path) const {
    mirror_folders(m_root, backup(), path::parent(path));
    const std::string old_file = path::join(backup(), path);
    // If its folder goes, what seems to be staged there is behind a link.
    const bool keeps_its_folder = !std::ranges::binary_search(m_record.pruned, path::parent(path));
    const bool will_be_replaced =
        keeps_its_folder && fs::status(path::join(staging(), path)).kind == fs::Kind::file;
    // Windows lets a file that a program has loaded move away, but not be replaced.
    const bool is_linked =
        will_be_replaced && !native_platform().is_windows() && fs::try_hard_link(*this / path, old_file);
    if (!is_linked) {
        fs::rename(*this / path, old_file);
    }
}

bool Swap::has_taken_out(const std::string& path) const {
    return m_out.contains(path);
}

void Swap::keep(const Strings& paths, std::string_view which) {
    if (paths.empty()) {
        return;
    }
    if (m_record.copies.empty()) {
        m_record.copies = next_kept_folder_in(m_root);
    }
    Strings copied;
    Strings uncopied;
    for (const auto& path : paths) {
        if (duplicate_between(backup(), *this / m_record.copies, path)) {
            copied.push_back(path);
        } else {
            uncopied.push_back(path);
        }
    }
    settle(copied);
    if (!copied.empty()) {
        announce_kept(*this / m_record.copies, copied, which);
    }
    if (!uncopied.empty()) {
        report::warn(fmt::format("this user may not read {} {}, now in {}:{}",
                                 counted(uncopied.size(), "file"), which, backup(), listed_paths(uncopied)),
                     fmt::format("when that backup goes, they move to {}", *this / kept_folder));
    }
}

void Swap::settle(const Strings& paths) {
    append(m_record.settled, paths);
}

void Swap::inherit_permissions(const Strings& paths) const {
    for (const auto& path : paths) {
        if (!has_taken_out(path)) {
            continue;
        }
        const fs::Status old_file = fs::status(path::join(backup(), path));
        const std::string staged = path::join(staging(), path);
        const fs::Status new_file = fs::status(staged);
        fs::Permissions permissions = old_file.permissions;
        permissions.mode = inherited_mode(old_file, new_file);
        if (old_file.kind == fs::Kind::file && new_file.kind == fs::Kind::file &&
            new_file.permissions != permissions) {
            if (new_file.names > 1) { // it is another prefix's file too
                copy_between(staging(), staging(), path);
            }
            fs::set_permissions(staged, permissions);
        }
    }
}

Strings Swap::newcomers_at(const Strings& paths) const {
    Strings found;
    for (const auto& path : paths) {
        const std::string location = *this / path;
        const fs::Kind kind = fs::status(location).kind;
        if (kind == fs::Kind::folder) {
            fs::remove_if_empty(location);
        }
        const bool is_there = kind == fs::Kind::folder ? fs::is_present(location) : kind != fs::Kind::absent;
        if (is_there && !is_same_content(location, path::join(backup(), path))) {
            found.push_back(path);
        }
    }
    return found;
}

void Swap::move_in(const Strings& paths, const Strings& folders) {
    path::Set needed(folders.begin(), folders.end());
    for (const auto& path : paths) {
        path::add_with_parents(needed, path::parent(path));
        m_record.stamps.push_back(stamp_of(fs::status(path::join(staging(), path))));
        m_record.in.push_back(path);
    }
    std::erase_if(needed, [&](const auto& folder) { return fs::is_folder(*this / folder); });
    m_record.made.insert(m_record.made.end(), needed.begin(), needed.end());
    write_journal();
    for (const auto& folder : needed) {
        mirror_folders(staging(), m_root, folder);
    }
    set_aside(m_root, newcomers_at(paths), *this / kept_folder, "that stood in the way of the bundle's");
    for (const auto& path : paths) {
        fs::rename(path::join(staging(), path), *this / path);
    }
}

void Swap::adopt(const Strings& paths, const Strings& folders) {
    append(m_record.made, folders);
    append(m_record.in, paths);
    m_record.stamps.resize(m_record.in.size());
}

void Swap::drop_journal() const {
    flush();
    fs::remove_tree(*this / journal_file);
}

void Swap::commit(Backup backup) {
    write_journal();
    const std::string record = *this / record_file_of(m_record, backup);
    const std::string folder(path::parent(record));
    fs::make_folders(folder);
    fs::rename(*this / journal_file, record);
    m_phase = Phase::committed;
    if (m_sync == Sync::yes) {
        sync_folder(folder);
        sync_folder(*this / state_folder);
    }
}

} // namespace envpack
