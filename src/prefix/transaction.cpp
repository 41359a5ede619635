#include "prefix/transaction.hpp"

#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/plan.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/swap.hpp"

#include <algorithm>

namespace envpack {
namespace {

Strings names_in(const std::string& folder) {
    Strings names = fs::list(folder);
    std::erase(names, state_folder);
    return names;
}

/// Empties `.envpack` but for the lock. The journal goes last: until then, a kill leaves an unfinished
/// prefix.
void clear_state_folder(const std::string& root) {
    const std::string folder = path::join(root, state_folder);
    for (const auto& name : fs::list(folder)) {
        if (name != path::name(lock_file) && name != path::name(journal_file) &&
            name != path::name(staging_folder)) {
            fs::remove_tree(path::join(folder, name));
        }
    }
    fs::remove_tree(path::join(root, journal_file));
    fs::remove_tree(path::join(root, staging_folder));
}

void clear(const std::string& root, const Strings& keep) {
    for (const auto& name : names_in(root)) {
        if (!has(keep, name)) {
            fs::remove_tree(path::join(root, name));
        }
    }
    clear_state_folder(root);
}

/// Drops the names that a file system keeps at its root for itself.
Strings without_system_folders(Strings names) {
    std::erase_if(names, [](const auto& name) { return has({"lost+found", ".snapshot", ".zfs"}, name); });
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

/// The names in `root` that no install can have put there. An install's lock is older than any file that it
/// writes, so the lock is looked for last.
Strings names_without_owner(const std::string& root) {
    Strings names = without_system_folders(names_in(root));
    if (!fs::list(path::join(root, state_folder)).empty()) {
        names.emplace_back(state_folder);
    }
    if (fs::is_present(path::join(root, lock_file))) {
        return {};
    }
    return names;
}

/// Refuses a user's folder before anything, even a lock, is made in it. It looks twice, since an install that
/// fails takes its files and then its lock away, and may do so during the first look.
void refuse_users_folder(const std::string& root) {
    if (!names_without_owner(root).empty()) {
        refuse_other_files(root, names_without_owner(root));
    }
}

/// The top-level names that an install moves in, and whether its scripts may have added others.
std::string encode_journal(const Strings& names, bool scripts) {
    Json json{{"names", Json::array()}, {"scripts", scripts}};
    for (const auto& name : names) {
        json["names"].push_back(escape_bytes(name));
    }
    return dump_json(json);
}

} // namespace

Transaction::Transaction(const std::string& root, Sync sync) : m_root(fs::real_path(root)), m_sync(sync) {
    try {
        while (!try_beside() && !try_inside()) {
            throw_if_interrupted();
        }
    } catch (...) {
        roll_back();
        throw;
    }
}

Transaction::~Transaction() {
    if (!m_committed) {
        roll_back();
    }
}

bool Transaction::try_beside() {
    const std::string parent(path::parent(m_root));
    const std::string staging =
        path::join(parent, fmt::format(".{}.envpack-staging", path::name(m_root).substr(0, 200)));
    if (fs::is_present(m_root) && !(fs::is_folder(staging) && fs::status(staging).ours)) {
        return false;
    }
    append(m_made_parents, fs::make_folders(parent));
    const bool made = fs::make_folder(staging);
    if (made) {
        m_made_parents.push_back(staging);
    } else if (const auto found = fs::status(staging);
               found.kind != fs::Kind::absent && (found.kind != fs::Kind::folder || !found.ours)) {
        throw Error(Exit::failure,
                    fmt::format("cannot install at {}: {} is in the way, and is not this user's folder",
                                m_root, staging),
                    "wait for the other user's install, or have it removed");
    }
    append(m_made_parents, fs::make_folders(path::join(staging, state_folder)));
    m_lock = lock_prefix(staging, m_root);
    if (!m_lock) {
        return false;
    }
    m_staging = staging;
    clear(staging, {});
    if (fs::is_present(m_root)) { // another install won, or the user made the folder
        release(staging);
        fs::remove_if_empty(staging);
        return false;
    }
    return true;
}

bool Transaction::try_inside() {
    const fs::Kind kind = fs::status(m_root).kind;
    if (kind == fs::Kind::absent) {
        return false;
    }
    if (kind != fs::Kind::folder) {
        throw Error(Exit::failure, fmt::format("cannot install at {}: it is not a folder", m_root),
                    "choose a new or empty folder");
    }
    const std::string journal = path::join(m_root, journal_file);
    const auto finished = [&] {
        m_existing =
            read_state(m_root); // before looking for the journal, which outlives the writing of the state
        m_existing = fs::is_present(journal) ? std::nullopt : m_existing;
        return m_existing.has_value();
    };
    if (finished()) {
        return true; // with no lock, since the prefix may be read-only
    }
    refuse_users_folder(m_root);
    append(m_made_parents, fs::make_folders(path::join(m_root, state_folder)));
    auto lock = lock_prefix(m_root, m_root);
    if (!lock) {
        return false;
    }
    if (finished()) {
        withdraw_claims(*lock);
        return true;
    }
    m_lock = std::move(lock);
    m_inside = true;
    if (fs::is_present(journal)) {
        undo_journal();
    } else {
        m_found = names_in(m_root);
        refuse_other_files(m_root, m_found);
    }
    m_staging = path::join(m_root, staging_folder);
    clear_state_folder(m_root);
    fs::make_folders(path::join(m_staging, state_folder));
    return true;
}

std::optional<PrefixState> Transaction::survey(const std::string& root) {
    std::string folder = root;
    while (!fs::is_present(folder)) {
        folder = std::string(path::parent(folder));
    }
    const bool unfinished = fs::is_present(path::join(root, journal_file));
    auto existing = unfinished ? std::nullopt : read_state(root);
    if (!existing && (!fs::is_folder(folder) || !fs::is_writable(folder))) {
        throw system_error("install in", folder, fs::is_folder(folder) ? EACCES : ENOTDIR);
    }
    if (!existing && !unfinished) {
        refuse_users_folder(root);
        refuse_other_files(root, names_in(root));
    }
    return existing;
}

void Transaction::undo_journal() {
    if (Swap::is_unfinished(m_root)) { // an update that was killed a moment ago
        refuse_unfinished(m_root);
    }
    report::step(fmt::format("Undoing an unfinished install at {}", m_root));
    const std::string journal = path::join(m_root, journal_file);
    const bool scripts = read_json(read_file(journal), journal, Exit::damaged, [&](const Json& json) {
        const Strings unmoved = fs::list(path::join(m_root, staging_folder));
        for (const auto& name : names_in(m_root)) {
            if (has(strings_at(json, "names"), escape_bytes(name)) && !has(unmoved, name)) {
                fs::remove_tree(path::join(m_root, name));
            }
        }
        return json.value("scripts", false);
    });
    m_found = names_in(m_root);
    if (!scripts) { // otherwise a script may have made them; they are kept either way
        refuse_other_files(m_root, m_found);
    }
}

void Transaction::commit(const PrefixState& state, const std::function<void()>& in_place) {
    const Strings names = names_in(m_staging);
    const bool journalled = m_inside || in_place;
    if (journalled) {
        replace_file(path::join(m_inside ? m_root : m_staging, journal_file),
                     encode_journal(names, static_cast<bool>(in_place)));
    } else {
        write_file(path::join(m_staging, state_file), encode_state(state));
    }
    const auto flush = [&] {
        if (m_sync == Sync::yes) {
            m_lock->file().sync_file_system();
        }
    };
    flush();
    throw_if_interrupted();

    if (m_inside) {
        m_found = names_in(m_root); // what came while we unpacked is not ours either
        m_published = true;
        Strings moves = names;
        for (const auto& name : fs::list(path::join(m_staging, state_folder))) {
            moves.push_back(path::join(state_folder, name));
        }
        for (const auto& name : moves) {
            if (fs::is_present(path::join(m_root, name))) { // rename would replace a file silently

                throw system_error("create", path::join(m_root, name), EEXIST);
            }
            fs::rename(path::join(m_staging, name), path::join(m_root, name));
        }
        fs::remove_tree(m_staging);
    } else {
        fs::rename(m_staging, m_root);
        m_published = true;
    }
    if (journalled) {
        if (in_place) {
            in_place();
        }
        replace_file(path::join(m_root, state_file), encode_state(state));
        flush();
        fs::remove_tree(path::join(m_root, journal_file));
    }
    if (m_sync == Sync::yes) {
        sync_folder(journalled ? path::join(m_root, state_folder) : std::string(path::parent(m_root)));
    }
    m_committed = true;
    withdraw_claims(*m_lock);
    m_lock.reset();
}

/// Gives up the lock in `folder`, and removes it.
void Transaction::release(const std::string& folder) noexcept {
    fs::discard(path::join(folder, lock_file));
    m_lock.reset(); // NFS keeps an open file under another name, so this comes before the folder's removal
    fs::remove_if_empty(path::join(folder, state_folder));
}

void Transaction::roll_back() noexcept {
    try {
        if (m_lock && m_inside && !m_staging.empty()) {
            if (m_published) {
                clear(m_root, m_found);
            } else {
                clear_state_folder(m_root);
            }
            release(m_root);
        } else if (m_lock && !m_inside) {
            if (m_published) {
                fs::rename(m_root, m_staging);
            }
            clear(m_staging, {});
            release(m_staging);
            fs::remove_if_empty(m_staging);
        }
    } catch (const std::exception& problem) {
        report::warn(problem.what(), "the next install at this prefix removes what is left");
    }
    std::for_each(m_made_parents.rbegin(), m_made_parents.rend(), fs::remove_if_empty);
}

} // namespace envpack
