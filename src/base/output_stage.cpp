#include "base/output_stage.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/report.hpp"
#include "base/try_lock.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>

namespace envpack {
namespace {

constexpr std::string_view hidden_start = ".envpack-";
constexpr std::string_view stage_ending = ".out";
constexpr std::string_view plain_ending = ".tmp"; ///< of `fs::unique_name`

/// The fields of a name such as ".envpack-1f-0-17a3.tmp". None for any other name.
Strings fields_of_hidden(std::string_view name, std::string_view ending) {
    if (!name.starts_with(hidden_start) || !name.ends_with(ending)) {
        return {};
    }
    name.remove_prefix(hidden_start.size());
    name.remove_suffix(ending.size());
    const Strings fields = words(name, "-");
    if (fields.size() != 3 || name.find_first_not_of("0123456789abcdef-") != std::string_view::npos) {
        return {};
    }
    return fields;
}

/// The same for everybody who publishes under this title.
std::string name_of_turn(std::string_view title) {
    constexpr size_t digits = 16;
    return fmt::format("{}0-0-{}{}", hidden_start, sha256(title).hex().substr(0, digits), stage_ending);
}

/// The places in a stage, and the moves between them and the folder of the outputs.
struct StageLayout {
    std::string root;
    std::string lock = path::join(root, "lock");
    std::string fresh = path::join(root, "new");
    std::string old = path::join(root, "old"); ///< second names of the old files
    std::string current = path::join(root, "current");
    std::string spare = path::join(root, "spare");   ///< a link that is about to replace something
    std::string aside = path::join(root, "aside");   ///< without links: the old files
    std::string moving = path::join(root, "moving"); ///< without links: `fresh`, once all those are aside

    std::string visible(std::string_view name) const { return path::join(path::parent(root), name); }
    std::string link_target(std::string_view name) const {
        return fmt::format("{}/{}/{}", path::name(root), path::name(current), name);
    }

    void replace_with_link(const std::string& file, const std::string& target) const {
        fs::make_link(spare, target);
        fs::rename(spare, file);
    }

    /// False, with nothing changed outside the stage, if the links cannot be made.
    bool switch_by_links(const Strings& names) const {
        if (!fs::try_link(current, std::string(path::name(old)))) {
            return false;
        }
        fs::make_folder(old);
        for (const auto& name : names) {
            const fs::Kind kind = fs::status(visible(name)).kind;
            if (kind == fs::Kind::absent) {
                continue;
            }
            if (kind != fs::Kind::file || !fs::try_hard_link(visible(name), path::join(old, name))) {
                return false;
            }
        }
        sync_folder(old);
        sync_folder(root);
        for (const auto& name : names) {
            replace_with_link(visible(name), link_target(name));
        }
        sync_folder(std::string(path::parent(root)));
        replace_with_link(current, std::string(path::name(fresh)));
        return true;
    }

    void switch_by_moves(const Strings& names) const {
        fs::make_folder(aside);
        for (const auto& name : names) {
            if (fs::is_present(visible(name))) {
                fs::rename(visible(name), path::join(aside, name));
            }
        }
        fs::rename(fresh, moving);
    }

    /// Makes plain files of whichever set is the current one. It can be killed, and run again. A name that
    /// somebody has given to another file since is left alone.
    void settle() const {
        Strings linked = fs::list(old);
        append(linked, fs::list(fresh));
        for (const auto& name : linked) {
            const std::string file = visible(name);
            if (fs::status(file).kind != fs::Kind::link || fs::read_link(file) != link_target(name)) {
                continue;
            }
            if (fs::is_present(path::join(current, name))) {
                fs::rename(path::join(current, name), file);
            } else {
                fs::remove_tree(file);
            }
        }
        const std::string& waiting = fs::is_present(moving) ? moving : aside;
        Strings names = fs::list(waiting);
        std::ranges::reverse(names); // a reader starts from the first, so that comes last
        for (const auto& name : names) {
            if (!fs::is_present(visible(name))) {
                fs::rename(path::join(waiting, name), visible(name));
            }
        }
    }

    /// Leaves only the empty folder, which NFS lets go of once the lock's file is closed.
    void clear() const {
        settle();
        // While `aside` has files, `moving` must stay to say that they are the losers.
        for (const auto& place : {aside, moving, old, fresh, current, spare, lock}) {
            fs::remove_tree(place);
        }
    }
};

void remove_stage_if_abandoned(const std::string& root) {
    const StageLayout stage{.root = root};
    {
        const LockAttempt attempt = try_lock(stage.lock);
        bool is_abandoned = attempt.result == LockAttempt::Result::taken;
        if (attempt.result == LockAttempt::Result::unsupported) {
            const std::string maker = attempt.file.slice(0, kib);
            is_abandoned = !maker.empty() && liveness_of(maker) == Liveness::dead;
        }
        if (is_abandoned) {
            report::detail("Removing what a killed envpack left in " + root);
            stage.clear();
        }
    }
    fs::remove_if_empty(root); // a maker that has no lock yet makes the folder again
}

/// An `AtomicFile` has no lock, and its name tells the process but not the host. So it must be old, too.
void remove_file_if_abandoned(const std::string& file, std::string_view process_in_hex) {
    constexpr int64_t quiet_seconds = 3600;
    unsigned process = 0;
    std::from_chars(process_in_hex.data(), process_in_hex.data() + process_in_hex.size(), process, 16);
    const std::string maker = fmt::format("{} {}", process, after(process_identity(), " "));
    const fs::Status status = fs::status(file);
    const bool is_quiet = status.mtime < std::time(nullptr) - quiet_seconds;
    if (status.kind == fs::Kind::file && is_quiet && liveness_of(maker) == Liveness::dead) {
        fs::discard(file);
    }
}

} // namespace

OutputStage::OutputStage(std::string folder)
    : OutputStage(std::move(folder), replace_all(fs::unique_name(), plain_ending, stage_ending), "") {
    remove_abandoned_outputs(m_folder);
    fs::make_folder(StageLayout{.root = m_path}.fresh);
}

OutputStage::OutputStage(std::string folder, const std::string& name, std::string_view title)
    : m_folder(std::move(folder)), m_path(path::join(m_folder, name)) {
    try {
        while (!m_lock) {
            fs::make_folders(m_folder);
            fs::make_folder(m_path);
            m_lock = FileLock::acquire(StageLayout{.root = m_path}.lock, title);
        }
    } catch (...) {
        fs::remove_if_empty(m_path);
        throw;
    }
    if (!m_lock->is_enforced()) {
        m_lock->file().truncate(0);
        m_lock->file().write_at(0, process_identity());
    }
}

OutputStage::~OutputStage() {
    const Uninterruptible cleaning_up;
    try {
        StageLayout{.root = m_path}.clear();
    } catch (const std::exception&) {
        return; // the next command finds it abandoned
    }
    m_lock.reset();
    fs::remove_if_empty(m_path);
}

std::string OutputStage::path_of(std::string_view name) const {
    return path::join(StageLayout{.root = m_path}.fresh, name);
}

void OutputStage::publish(std::string_view name) const {
    fs::rename(path_of(name), path::join(m_folder, name));
    sync_folder(m_folder);
}

void OutputStage::publish_all(std::string_view title, const std::function<Strings()>& find_obsolete) const {
    const OutputStage turn(m_folder, name_of_turn(title), title);
    remove_abandoned_outputs(m_folder); // whoever had the turn may have been killed in it
    const StageLayout stage{.root = m_path};
    Strings names = fs::list(stage.fresh);
    append(names, find_obsolete());
    sync_folder(stage.fresh);
    if (!stage.switch_by_links(names)) {
        stage.switch_by_moves(names);
    }
    sync_folder(stage.root);
    stage.settle();
    sync_folder(m_folder);
}

bool is_temporary_name(std::string_view name) {
    return !fields_of_hidden(name, stage_ending).empty() || !fields_of_hidden(name, plain_ending).empty();
}

void remove_abandoned_outputs(const std::string& folder) {
    if (!fs::is_folder(folder) || !fs::is_listable(folder)) {
        return;
    }
    for (const auto& name : fs::list(folder)) {
        const std::string found = path::join(folder, name);
        const Strings plain_fields = fields_of_hidden(name, plain_ending);
        try {
            if (!plain_fields.empty()) {
                remove_file_if_abandoned(found, plain_fields[0]);
            } else if (is_temporary_name(name) && fs::status(found).kind == fs::Kind::folder) {
                remove_stage_if_abandoned(found);
            }
        } catch (const Error& error) {
            report::detail(error.what()); // it may be another user's, and is not in the way
        }
    }
}

} // namespace envpack
