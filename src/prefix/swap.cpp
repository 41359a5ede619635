#include "prefix/swap.hpp"

#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "platform/layout.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/state.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace envpack {
namespace {

/// Each swap has a folder "previous-N" in the state folder, with its backup and, once committed, its record.
constexpr std::string_view backup_stem = "previous-";
/// The record's name says whether the backup is kept for a rollback, or is to be removed.
constexpr std::string_view kept_record = "swap.json";
constexpr std::string_view spent_record = "spent.json";

void move_with_parents(const std::string& from, const std::string& to) {
    fs::make_folders(std::string(path::parent(to)));
    fs::rename(from, to);
}

} // namespace

std::string Swap::operator/(std::string_view path) const {
    return path::join(m_root, path);
}

std::string Swap::staging() const {
    return *this / m_record.source;
}

bool Swap::is_unfinished(const std::string& root) {
    const std::string journal = path::join(root, journal_file);
    return fs::exists(journal) && is_swap_record(read_file(journal));
}

void Swap::recover(const std::string& root) {
    if (is_unfinished(root) && fs::is_writable(path::join(root, state_folder))) {
        const Swap swap(root, Sync::yes); // its constructor does the undoing
    }
}

Swap::Swap(std::string root, Sync sync) : m_root(std::move(root)), m_sync(sync) {
    while (!m_lock) {
        fs::make_folders(*this / state_folder);
        m_lock = lock_prefix(m_root, m_root);
    }
    if (is_unfinished(m_root)) {
        report::step(fmt::format("Undoing an unfinished change of {}", m_root));
        undo(read_swap_record(*this / journal_file));
    }
    refuse_unfinished(m_root);
    tidy();
    fs::make_folders(staging());
}

Swap::~Swap() {
    try {
        if (m_journalled && fs::is_present(*this / journal_file)) {
            undo(m_record);
        }
        tidy();
        release_lock();
    } catch (const std::exception& problem) {
        report::warn(problem.what(), "the next command on this prefix finishes the clean-up");
    }
}

void Swap::release_lock() {
    withdraw_claims(*m_lock);
    if (!fs::is_present(*this / state_file)) { // another tool's environment is left as it was found
        fs::remove_tree(*this / lock_file);
        m_lock.reset();
        fs::remove_if_empty(*this / state_folder);
    }
}

void Swap::tidy() {
    std::map<uint64_t, std::string> backups; // by number, so the oldest is first
    for (const auto& name : fs::list(*this / state_folder)) {
        const std::string path = path::join(state_folder, name);
        if (name.starts_with(backup_stem)) {
            const uint64_t number = parse_number(name.substr(backup_stem.size())).value_or(0);
            backups[number] = *this / path;
        } else if (path == staging_folder || name.ends_with(".tmp")) {
            fs::remove_tree(*this / path);
        }
    }
    const uint64_t next_number = backups.empty() ? 1 : backups.rbegin()->first + 1;

    // Only the newest swap that was committed counts.
    m_previous.reset();
    std::string kept_folder;
    for (auto backup = backups.rbegin(); backup != backups.rend(); ++backup) {
        const std::string kept = path::join(backup->second, kept_record);
        if (fs::is_present(kept)) {
            m_previous = read_swap_record(kept);
            kept_folder = backup->second;
            break;
        }
        const std::string spent = path::join(backup->second, spent_record);
        if (fs::is_present(spent)) {
            m_finished_a_rollback = read_swap_record(spent).is_rollback;
            break;
        }
    }
    // The oldest goes first, so that a kill cannot make it the newest again.
    for (const auto& [number, folder] : backups) {
        if (folder != kept_folder) {
            fs::remove_tree(folder);
        }
    }
    m_record = {.source = std::string(staging_folder),
                .backup = fmt::format("{}/{}{}/files", state_folder, backup_stem, next_number)};
}

void Swap::reverse() {
    m_record.source = m_previous ? m_previous->backup : m_record.backup;
    m_record.is_rollback = true;
}

void Swap::flush() const {
    if (m_sync == Sync::yes) {
        m_lock->file().sync_file_system();
    }
}

void Swap::write_journal() {
    flush();
    throw_if_interrupted();
    m_journalled = true;
    replace_file(*this / journal_file, encode_swap_record(m_record), m_sync);
}

void Swap::take_out(const Strings& paths, const Strings& folders) {
    Strings present = paths;
    std::erase_if(present, [&](const auto& path) { return !fs::is_present(*this / path); });
    append(m_record.out, present);
    const path::Set leaving(present.begin(), present.end());
    for (const auto& folder : folders) {
        // A folder that leaves whole takes those below it along.
        const bool leaves = leaving.contains(folder) || path::has_ancestor_in(leaving, folder);
        if (!leaves && fs::status(*this / folder).kind == fs::Kind::folder) {
            m_record.pruned.push_back(folder);
        }
    }
    std::sort(m_record.pruned.begin(), m_record.pruned.end());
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
    const std::string kept = *this / path::join(m_record.backup, path);
    const bool will_be_replaced = fs::status(path::join(staging(), path)).kind == fs::Kind::file;
    fs::make_folders(std::string(path::parent(kept)));
    if (will_be_replaced) {
        const bool is_linked = fs::try_hard_link(*this / path, kept);
        if (is_linked) {
            return;
        }
    }
    fs::rename(*this / path, kept);
}

void Swap::move_in(const Strings& paths, const Strings& folders) {
    path::Set needed(folders.begin(), folders.end());
    for (const auto& path : paths) {
        path::add_with_parents(needed, path::parent(path));
    }
    std::erase_if(needed, [&](const auto& folder) { return fs::is_folder(*this / folder); });
    m_record.made.insert(m_record.made.end(), needed.begin(), needed.end());
    append(m_record.in, paths);
    write_journal();
    for (const auto& folder : needed) {
        fs::make_folders(*this / folder);
    }
    for (const auto& path : paths) {
        fs::rename(path::join(staging(), path), *this / path);
    }
}

void Swap::adopt(const Strings& paths) {
    append(m_record.in, paths);
}

void Swap::undo(const SwapRecord& record) const {
    for (const auto& path : record.in) {
        const std::string waiting = *this / path::join(record.source, path);
        const fs::Kind kind = fs::status(*this / path).kind;
        if (!fs::is_present(waiting) && kind != fs::Kind::absent) {
            move_with_parents(*this / path, waiting);
        }
    }
    Strings made = record.made;
    std::sort(made.rbegin(), made.rend()); // deepest first
    for (const auto& folder : made) {
        fs::remove_if_empty(*this / folder);
    }
    for (const auto& folder : record.pruned) {
        fs::make_folders(*this / folder);
    }
    for (const auto& path : record.out) {
        const std::string kept = *this / path::join(record.backup, path);
        if (fs::is_present(kept)) {
            move_with_parents(kept, *this / path);
        }
    }
    flush();
    fs::remove_tree(*this / journal_file);
}

void Swap::commit(Backup backup) {
    write_journal();
    const std::string folder = *this / path::parent(m_record.backup);
    const std::string_view record_name = backup == Backup::keep ? kept_record : spent_record;
    move_with_parents(*this / journal_file, path::join(folder, record_name));
    m_journalled = false;
    if (m_sync == Sync::yes) {
        sync_folder(folder);
        sync_folder(*this / state_folder);
    }
}

} // namespace envpack
