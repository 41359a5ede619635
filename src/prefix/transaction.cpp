#include "prefix/transaction.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/install_folder.hpp"
#include "prefix/install_journal.hpp"
#include "prefix/journal.hpp"
#include "prefix/late_clean_up.hpp"
#include "prefix/prefix_lock.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The prefix's name, with room for a suffix in a file name's 255 bytes.
std::string_view shortened_name(const std::string& root) {
    constexpr size_t longest_name = 200;
    return path::name(root).substr(0, longest_name);
}

std::string staging_beside(const std::string& root) {
    return path::join(path::parent(root), fmt::format(".{}.envpack-staging", shortened_name(root)));
}

std::string shelf_beside(const std::string& root) {
    return path::join(path::parent(root), fmt::format("{}.envpack-kept", shortened_name(root)));
}

/// Nothing unless `root` holds a finished install. The journal outlives the writing of the state, so it is
/// looked for after the state has been read.
std::optional<PrefixState> state_if_finished(const std::string& root) {
    std::optional<PrefixState> state = read_state(root);
    if (fs::is_present(path::join(root, journal_file))) {
        return std::nullopt;
    }
    return state;
}

} // namespace

Transaction::Transaction(const std::string& root, Sync sync) : m_root(fs::real_path(root)), m_sync(sync) {
    try {
        while (!try_beside() && !try_inside()) {
            throw_if_interrupted();
        }
        if (m_lock) {
            m_flushed = File::open(std::string(path::parent(m_lock->file().path())));
        }
    } catch (...) {
        roll_back();
        throw;
    }
}

Transaction::~Transaction() {
    if (m_phase != Phase::committed) {
        roll_back();
    }
}

std::optional<PrefixState> Transaction::survey(const std::string& root) {
    std::string nearest = root;
    while (!fs::is_present(nearest)) {
        nearest = std::string(path::parent(nearest));
    }
    const bool is_unfinished = journal_kind(root) == JournalKind::install;
    if (!is_unfinished) {
        refuse_unfinished(root);
        if (auto existing = read_state(root)) {
            return existing;
        }
    }
    if (!fs::is_folder(nearest)) {
        throw system_error("install in", nearest, ENOTDIR);
    }
    if (!fs::is_writable(nearest)) {
        throw system_error("install in", nearest, EACCES);
    }
    if (!is_unfinished) {
        refuse_users_folder(root);
        refuse_other_files(root, top_level_names(root));
    }
    return std::nullopt;
}

bool Transaction::try_beside() {
    if (native_platform().is_windows()) { // it would not rename the folder, which holds the open lock
        if (!fs::is_present(m_root)) {
            make_folders(m_root);
        }
        return false;
    }
    const std::string staging = staging_beside(m_root);
    if (fs::is_present(m_root)) {
        // A staging folder that is left over is locked and cleared all the same.
        const bool has_own_staging = fs::is_folder(staging) && fs::status(staging).ours;
        if (!has_own_staging) {
            return false;
        }
    }
    make_staging_beside(staging);
    m_lock = lock_prefix(staging, m_root);
    if (!m_lock) {
        return false;
    }
    m_staging = staging;
    clear_install_folder(staging);
    if (fs::is_present(m_root)) { // another install won, or the user made the folder
        release(staging);
        fs::remove_if_empty(staging);
        m_staging.clear();
        return false;
    }
    return true;
}

void Transaction::make_staging_beside(const std::string& staging) {
    make_folders(std::string(path::parent(m_root)));
    if (fs::make_folder(staging)) {
        m_made_folders.push_back(staging);
    } else {
        const fs::Status found = fs::status(staging);
        const bool is_own_folder = found.kind == fs::Kind::folder && found.ours;
        if (found.kind != fs::Kind::absent && !is_own_folder) {
            throw Error(Exit::failure,
                        fmt::format("cannot install at {}: {} is in the way, and is not this user's folder",
                                    m_root, staging),
                        "wait for the other user's install, or have it removed");
        }
    }
    make_folders(path::join(staging, state_folder));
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
    m_existing = state_if_finished(m_root);
    if (m_existing) {
        return true; // with no lock, since the prefix may be read-only
    }
    refuse_users_folder(m_root);
    make_folders(path::join(m_root, state_folder));
    auto lock = lock_prefix(m_root, m_root);
    if (!lock) {
        return false;
    }
    m_existing = state_if_finished(m_root);
    if (m_existing) { // another install finished while this one waited
        withdraw_claims(*lock);
        return true;
    }
    m_lock = std::move(lock);
    m_place = Place::inside;
    make_staging_inside();
    return true;
}

void Transaction::make_staging_inside() {
    if (fs::is_present(path::join(m_root, journal_file))) {
        undo_killed_install();
    } else {
        m_users_names = top_level_names(m_root);
        refuse_other_files(m_root, m_users_names);
    }
    m_staging = path::join(m_root, staging_folder);
    clear_state_folder(m_root);
    fs::make_folders(path::join(m_staging, state_folder));
}

void Transaction::undo_killed_install() {
    if (journal_kind(m_root) != JournalKind::install) { // damaged, or that of an update which was just killed
        refuse_unfinished(m_root);
    }
    report::step(fmt::format("Undoing an unfinished install at {}", m_root));
    const InstallJournal journal =
        decode_install_journal(read_file(path::join(m_root, journal_file))).value();
    const Strings unmoved = fs::list(path::join(m_root, staging_folder));
    Strings moved = top_level_names(m_root);
    std::erase_if(moved, [&](const auto& name) { return !has(journal.names, name) || has(unmoved, name); });
    rescue_from_unfinished_install(m_root, moved, journal, path::join(m_root, kept_folder));
    for (const auto& name : moved) {
        fs::remove_tree(path::join(m_root, name));
    }
    // What is left is kept. It is no reason to refuse the folder if a script may have made it.
    m_users_names = top_level_names(m_root);
    if (!journal.runs_scripts) {
        refuse_other_files(m_root, m_users_names);
    }
}

void Transaction::make_folders(const std::string& folder) {
    const Strings made = fs::make_folders(folder);
    append(m_made_folders, made);
}

void Transaction::commit(const PrefixState& state, const std::function<void()>& in_place) {
    const Strings names = top_level_names(m_staging);
    if (m_place == Place::beside && !in_place) {
        commit_by_rename(state);
    } else {
        commit_under_journal(names, state, in_place);
    }
    m_phase = Phase::committed;
    withdraw_claims(*m_lock);
    m_lock.reset();
}

void Transaction::commit_by_rename(const PrefixState& state) {
    m_journal.state = encode_state(state);
    write_file(path::join(m_staging, state_file), m_journal.state);
    flush();
    throw_if_interrupted();
    publish_by_rename();
    if (m_sync == Sync::yes) {
        sync_folder(std::string(path::parent(m_root)));
    }
}

void Transaction::commit_under_journal(const Strings& names, const PrefixState& state,
                                       const std::function<void()>& in_place) {
    m_journal = {.names = names, .runs_scripts = in_place != nullptr, .state = encode_state(state)};
    const std::string& future_prefix = m_place == Place::inside ? m_root : m_staging;
    replace_file(path::join(future_prefix, journal_file), encode_install_journal(m_journal));
    flush();
    throw_if_interrupted();
    if (m_place == Place::inside) {
        publish_name_by_name(names);
    } else {
        publish_by_rename();
    }
    if (in_place) {
        in_place();
    }
    replace_file(path::join(m_root, state_file), encode_state(state));
    flush();
    fs::remove_tree(path::join(m_root, journal_file));
    if (m_sync == Sync::yes) {
        sync_folder(path::join(m_root, state_folder));
    }
}

void Transaction::publish_by_rename() {
    fs::rename(m_staging, m_root);
    m_phase = Phase::published;
}

void Transaction::publish_name_by_name(const Strings& names) {
    m_users_names = top_level_names(m_root); // what came during the unpacking is the user's too
    m_phase = Phase::published;
    Strings paths = names;
    for (const auto& name : fs::list(path::join(m_staging, state_folder))) {
        paths.push_back(path::join(state_folder, name));
    }
    for (const auto& path : paths) {
        const std::string to = path::join(m_root, path);
        if (fs::is_present(to)) { // rename would replace a file silently
            throw system_error("create", to, EEXIST);
        }
        fs::rename(path::join(m_staging, path), to);
    }
    fs::remove_tree(m_staging);
}

void Transaction::flush() const {
    if (m_sync == Sync::yes) {
        m_flushed.sync_file_system();
    }
}

void Transaction::release(const std::string& folder) noexcept {
    fs::discard(path::join(folder, lock_file));
    m_lock.reset(); // NFS keeps an open file under another name, so this comes before the folder's removal
    m_flushed = File(); // Windows keeps an open folder
    fs::remove_if_empty(path::join(folder, state_folder));
}

void Transaction::roll_back() noexcept {
    try {
        if (m_phase == Phase::published) {
            unpublish();
        }
        try {
            remove_own_files();
        } catch (const Interrupted&) {
            finish_clean_up(m_root, m_lock, m_flushed, [this] { remove_own_files(); });
        }
    } catch (const std::exception& problem) {
        report::warn(problem.what(), "the next install at this prefix removes what is left");
    }
}

void Transaction::unpublish() {
    const Uninterruptible saving_the_users_files;
    Strings names = top_level_names(m_root);
    if (m_place == Place::beside) {
        rescue_from_unfinished_install(m_root, names, m_journal, shelf_beside(m_root));
        fs::rename(m_root, m_staging);
        return;
    }
    std::erase_if(names, [&](const auto& name) { return has(m_users_names, name); });
    rescue_from_unfinished_install(m_root, names, m_journal, path::join(m_root, kept_folder));
    m_published_names = names;
}

void Transaction::remove_own_files() {
    if (m_lock && m_place == Place::beside) {
        clear_install_folder(m_staging);
        release(m_staging);
        fs::remove_if_empty(m_staging);
    } else if (m_lock && !m_staging.empty()) {
        for (const auto& name : m_published_names) {
            fs::remove_tree(path::join(m_root, name));
        }
        clear_state_folder(m_root);
        release(m_root);
    }
    std::for_each(m_made_folders.rbegin(), m_made_folders.rend(), fs::remove_if_empty);
}

} // namespace envpack
