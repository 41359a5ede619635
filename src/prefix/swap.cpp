#include "prefix/swap.hpp"

#include "base/fs.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/damage.hpp"
#include "bundle/plan.hpp"
#include "prefix/prefix_lock.hpp"
#include "prefix/state.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view backup_stem = "previous-";
constexpr std::string_view kept_record = "swap.json";
constexpr std::string_view spent_record = "spent.json"; // committed, and its backup is to go

std::string encode(const SwapRecord& record) {
    Json json{
        {"swap", 1}, {"source", record.source}, {"backup", record.backup}, {"rollback", record.is_rollback}};
    for (const auto& [key, paths] : {std::pair("out", &record.out),
                                     {"in", &record.in},
                                     {"pruned", &record.pruned},
                                     {"made", &record.made}}) {
        Json& list = json[key] = Json::array();
        for (const auto& path : *paths) {
            list.push_back(escape_bytes(path));
        }
    }
    return dump_json(json);
}

SwapRecord read_record(const std::string& file) {
    return read_json(read_file(file), file, Exit::damaged, [&](const Json& json) {
        const auto safe = [&](const std::string& text) {
            if (!path::is_safe(percent_decode(text))) {
                throw LocatedDamage(Error(
                    Exit::damaged,
                    fmt::format("cannot use the journal {}: it names a path outside the prefix", file)));
            }
            return percent_decode(text);
        };
        SwapRecord record{safe(json.at("source")), safe(json.at("backup"))};
        for (const auto& [key, paths] : {std::pair("out", &record.out),
                                         {"in", &record.in},
                                         {"pruned", &record.pruned},
                                         {"made", &record.made}}) {
            for (const auto& text : strings_at(json, key)) {
                paths->push_back(safe(text));
            }
        }
        record.is_rollback = json.at("rollback");
        return record;
    });
}

void move(const std::string& from, const std::string& to) {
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
    return fs::exists(journal) && contains(read_file(journal), "\"swap\":1");
}

void Swap::recover(const std::string& root) {
    if (is_unfinished(root) && fs::is_writable(path::join(root, state_folder))) {
        const Swap undone(root, Sync::yes);
    }
}

Swap::Swap(std::string root, Sync sync) : m_root(std::move(root)), m_sync(sync) {
    while (!m_lock) {
        fs::make_folders(*this / state_folder);
        m_lock = lock_prefix(m_root, m_root);
    }
    if (is_unfinished(m_root)) {
        report::step(fmt::format("Undoing an unfinished change of {}", m_root));
        undo(read_record(*this / journal_file));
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
        withdraw_claims(*m_lock);
        if (!fs::is_present(*this / state_file)) { // another tool's environment is left as it was found
            fs::remove_tree(*this / lock_file);
            m_lock.reset();
            fs::remove_if_empty(*this / state_folder);
        }
    } catch (const std::exception& problem) {
        report::warn(problem.what(), "the next command on this prefix finishes the clean-up");
    }
}

/// Leaves at most one backup, and names the next.
void Swap::tidy() {
    std::map<uint64_t, std::string, std::greater<>> backups;
    for (const auto& name : fs::list(*this / state_folder)) {
        if (name.starts_with(backup_stem)) {
            backups[parse_number(name.substr(backup_stem.size())).value_or(0)] =
                path::join(state_folder, name);
        } else if (name == "staging" || name.ends_with(".tmp")) {
            fs::remove_tree(*this / path::join(state_folder, name));
        }
    }
    m_previous.reset();
    Strings needless;
    bool superseded = false;
    for (const auto& [number, folder] : backups) {
        if (!superseded && fs::is_present(*this / path::join(folder, kept_record))) {
            m_previous = read_record(*this / path::join(folder, kept_record));
            superseded = true;
            continue;
        }
        if (const std::string spent = *this / path::join(folder, spent_record);
            !superseded && fs::is_present(spent)) {
            m_finished_a_rollback = read_record(spent).is_rollback;
            superseded = true;
        }
        needless.push_back(*this / folder);
    }
    std::for_each(needless.rbegin(), needless.rend(),
                  fs::remove_tree); // the oldest first, so that none comes back to life
    const uint64_t next = backups.empty() ? 1 : backups.begin()->first + 1;
    m_record = {path::join(state_folder, "staging"),
                fmt::format("{}/{}{}/files", state_folder, backup_stem, next)};
}

void Swap::reverse() {
    m_record.source = m_previous.value_or(m_record).backup;
    m_record.is_rollback = true;
}

void Swap::write_journal() {
    if (m_sync == Sync::yes) {
        m_lock->file().sync_file_system();
    }
    throw_if_interrupted();
    m_journalled = true;
    replace_file(*this / journal_file, encode(m_record), m_sync);
}

void Swap::take_out(const Strings& paths, const Strings& folders) {
    Strings present = paths;
    std::erase_if(present, [&](const auto& path) { return !fs::is_present(*this / path); });
    append(m_record.out, present);
    const path::Set leaving(present.begin(), present.end());
    for (const auto& folder : folders) { // a folder that leaves whole takes those below it along
        if (!leaving.contains(folder) && !path::has_ancestor_in(leaving, folder) &&
            fs::status(*this / folder).kind == fs::Kind::folder) {
            m_record.pruned.push_back(folder);
        }
    }
    std::sort(m_record.pruned.begin(), m_record.pruned.end());
    write_journal();
    for (const auto& path : present) {
        const std::string kept = *this / path::join(m_record.backup, path);
        const fs::Kind successor = fs::status(path::join(staging(), path)).kind;
        fs::make_folders(std::string(path::parent(kept)));
        if (successor != fs::Kind::file || !fs::try_hard_link(*this / path, kept)) {
            fs::rename(*this / path, kept);
        }
    }
    std::for_each(m_record.pruned.rbegin(), m_record.pruned.rend(),
                  [&](const auto& folder) { fs::remove_if_empty(*this / folder); });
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

/// Safe to repeat: a file that is back in the source, or gone from the backup, is not touched again.
void Swap::undo(const SwapRecord& record) const {
    for (const auto& path : record.in) {
        const std::string waiting = *this / path::join(record.source, path);
        const fs::Kind kind = fs::status(*this / path).kind;
        if (!fs::is_present(waiting) && kind != fs::Kind::absent) {
            move(*this / path, waiting);
        }
    }
    Strings made = record.made;
    std::sort(made.rbegin(), made.rend());
    for (const auto& folder : made) {
        fs::remove_if_empty(*this / folder);
    }
    for (const auto& folder : record.pruned) {
        fs::make_folders(*this / folder);
    }
    for (const auto& path : record.out) {
        if (const std::string kept = *this / path::join(record.backup, path); fs::is_present(kept)) {
            move(kept, *this / path);
        }
    }
    if (m_sync == Sync::yes) {
        m_lock->file().sync_file_system();
    }
    fs::remove_tree(*this / journal_file);
}

void Swap::commit(Backup backup) {
    write_journal();
    const std::string folder = *this / path::parent(m_record.backup);
    move(*this / journal_file, path::join(folder, backup == Backup::keep ? kept_record : spent_record));
    m_journalled = false;
    if (m_sync == Sync::yes) {
        sync_folder(folder);
        sync_folder(*this / state_folder);
    }
}

} // namespace envpack
