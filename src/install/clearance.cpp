#include "install/clearance.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/prefix_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// What is at `path`. Nothing is ever done through a link, so all that is below an obstacle counts as absent.
fs::Kind kind_at(const Installation& installation, const path::Set& obstacles, const std::string& path) {
    if (path::has_ancestor_in(obstacles, path)) {
        return fs::Kind::absent;
    }
    return fs::status(installation / path).kind;
}

/// The files and links that stand in place of `folders`, or of a folder above one of the paths.
path::Set find_obstacles(const Installation& installation, const Strings& leaving, const Strings& coming,
                         const Strings& folders) {
    path::Set needed;
    for (const auto& folder : folders) {
        path::add_with_parents(needed, folder);
    }
    for (const auto& path : leaving) {
        path::add_with_parents(needed, path::parent(path));
    }
    for (const auto& path : coming) {
        path::add_with_parents(needed, path::parent(path));
    }
    path::Set obstacles;
    for (const auto& folder : needed) { // parents first
        const fs::Kind kind = kind_at(installation, obstacles, folder);
        if (kind != fs::Kind::absent && kind != fs::Kind::folder) {
            obstacles.insert(folder);
        }
    }
    return obstacles;
}

/// Collects what must leave the prefix.
class ClearanceBuilder {
public:
    ClearanceBuilder(const Installation& installation, path::Set obstacles)
        : m_installation(installation), m_obstacles(std::move(obstacles)) {}

    /// envpack's own files are conflicts only if the user has changed them. A folder in place of one may
    /// stay.
    void add_own_files(Strings paths, Workers& workers) {
        std::erase_if(paths, [&](const auto& path) {
            const fs::Kind kind = kind_at(m_installation, m_obstacles, path);
            return kind == fs::Kind::folder || path::has_ancestor_in(m_obstacles, path);
        });
        m_out.insert(paths.begin(), paths.end());
        if (native_platform().is_windows()) {
            std::ranges::transform(paths, std::inserter(m_folded_out, m_folded_out.end()), path::folded);
        }
        for (auto& path : users_files(m_installation, paths, Look::at_content, workers)) {
            m_conflicts.insert(std::move(path));
        }
    }

    /// Adds the bytecode that Python has written for the sources that leave.
    void add_runtime_bytecode() {
        path::Set caches;
        for (const auto& path : m_out) {
            if (path.ends_with(".py")) {
                caches.insert(path::join(path::parent(path), pycache_name));
            }
        }
        for (const auto& cache : caches) {
            add_runtime_bytecode_in(cache);
            m_pruned.insert(cache);
        }
    }

    void add_obstacles() {
        for (const auto& path : m_obstacles) {
            add_users_file(path);
        }
    }

    /// Adds whatever is at `path`, where a file is about to come.
    void make_room_at(const std::string& path) {
        const fs::Kind kind = kind_at(m_installation, m_obstacles, path);
        if (native_platform().is_windows() && m_folded_out.contains(path::folded(path))) {
            return;
        }
        if (kind == fs::Kind::folder) {
            add_folder(path);
        } else if (kind != fs::Kind::absent) {
            add_users_file(path);
        }
    }

    Clearance finish() && {
        for (const auto& path : m_out) {
            path::add_with_parents(m_pruned, path::parent(path));
        }
        m_pruned.erase(std::string(state_folder));
        return {.out = {m_out.begin(), m_out.end()},
                .pruned = {m_pruned.begin(), m_pruned.end()},
                .conflicts = {m_conflicts.begin(), m_conflicts.end()}};
    }

private:
    void add_folder(const std::string& folder) {
        const FolderContents contents = contents_of(m_installation.root, folder);
        if (!contents.unlistable.empty()) {
            throw system_error("make room by moving", m_installation / contents.unlistable.front(), EACCES);
        }
        for (const auto& path : contents.files) {
            add_users_file(path);
        }
        m_pruned.insert(folder);
        m_pruned.insert(contents.folders.begin(), contents.folders.end());
    }

    void add_runtime_bytecode_in(const std::string& cache) {
        if (fs::status(m_installation / cache).kind != fs::Kind::folder ||
            !fs::is_listable(m_installation / cache)) {
            return;
        }
        for (const auto& name : fs::list(m_installation / cache)) {
            const std::string path = path::join(cache, name);
            if (!m_installation.knows(path) && m_out.contains(source_of_bytecode(path))) {
                m_out.insert(path);
            }
        }
    }

    /// It is a conflict, unless it was to leave anyway or is only bytecode.
    void add_users_file(const std::string& path) {
        const bool is_new = m_out.insert(path).second;
        if (is_new && source_of_bytecode(path).empty()) {
            m_conflicts.insert(path);
        }
    }

    const Installation& m_installation;
    const path::Set m_obstacles;
    path::Set m_out;
    path::Set m_folded_out; ///< on Windows, a file that leaves also frees its other spellings
    path::Set m_conflicts;
    path::Set m_pruned;
};

bool is_changed_in_place(const std::string& root, std::string_view place) {
    const fs::Kind kind = fs::status(path::join(root, place)).kind;
    return kind == fs::Kind::folder || (place == lock_file && kind == fs::Kind::file);
}

/// Without those that a package of the user's has taken over, and that no coming file needs the place of.
Strings really_leaving(const Traffic& traffic) {
    Strings leaving = traffic.leaving;
    if (!traffic.foreign.staying.empty()) {
        const path::Set coming(traffic.coming.begin(), traffic.coming.end());
        std::erase_if(leaving, [&](const auto& path) {
            return traffic.foreign.staying.contains(path) && !coming.contains(path);
        });
    }
    return leaving;
}

} // namespace

Clearance clear_the_way(const Installation& installation, const Traffic& traffic, Workers& workers) {
    const Strings leaving = really_leaving(traffic);
    ClearanceBuilder builder(installation,
                             find_obstacles(installation, leaving, traffic.coming, traffic.folders));
    builder.add_own_files(leaving, workers);
    builder.add_obstacles();
    for (const auto& path : traffic.foreign.rivals) {
        builder.make_room_at(path);
    }
    builder.add_runtime_bytecode();
    for (const auto& path : traffic.coming) {
        builder.make_room_at(path);
    }
    return std::move(builder).finish();
}

std::vector<fs::Status> statuses_of(const Installation& installation, const Traffic& traffic) {
    path::Set paths(traffic.leaving.begin(), traffic.leaving.end());
    paths.insert(traffic.coming.begin(), traffic.coming.end());
    std::vector<fs::Status> statuses;
    for (const auto& path : paths) {
        statuses.push_back(fs::status(installation / path));
    }
    return statuses;
}

void settle_conflicts(const Strings& conflicts, const InstallOptions& options, const std::string& action,
                      std::string_view caveat) {
    if (conflicts.empty()) {
        return;
    }
    const std::string list = fmt::format("{} changed or added here:{}", counted(conflicts.size(), "file"),
                                         listed_paths(conflicts));
    const std::string shelf = path::join(options.root(), kept_folder);
    if (!options.force) {
        throw Error(Exit::failure, fmt::format("cannot {}: it would replace {}", action, list),
                    fmt::format("nothing was changed; with --force they are replaced, and kept in {}{}",
                                shelf, caveat));
    }
    if (options.dry_run) {
        report::warn("this would replace " + list, "they would be kept in " + shelf);
    }
}

void require_writable(const std::string& root, const Strings& paths, const std::string& action) {
    path::Set places;
    for (const auto& path : paths) {
        places.emplace(path::parent(path));
    }
    places.emplace(state_folder);
    places.emplace(lock_file);
    for (std::string_view place : places) {
        // What does not exist yet is made in the nearest folder that does.
        while (!place.empty() && !is_changed_in_place(root, place)) {
            place = path::parent(place);
        }
        const std::string location = path::normal(path::join(root, place));
        if (!fs::is_writable(location)) {
            throw Error(Exit::failure,
                        fmt::format("cannot {}: this user may not write to {}", action, location),
                        "run it as the user who owns that, on a disk that is not read-only");
        }
    }
}

} // namespace envpack
