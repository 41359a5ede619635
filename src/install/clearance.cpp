#include "install/clearance.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

namespace envpack {
namespace {

constexpr size_t conflicts_shown = 50;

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

    /// envpack's own files are conflicts only if the user has changed them.
    void add_own_files(Strings paths, Workers& workers) {
        std::erase_if(paths, [&](const auto& path) { return path::has_ancestor_in(m_obstacles, path); });
        std::vector<Condition> conditions(paths.size());
        workers.for_each(paths.size(), [&](size_t i) { conditions[i] = m_installation.condition(paths[i]); });
        m_out.insert(paths.begin(), paths.end());
        for (size_t i = 0; i < paths.size(); ++i) {
            if (conditions[i] == Condition::changed && !path::within(paths[i], state_folder)) {
                m_conflicts.insert(paths[i]);
            }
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
            m_pruned.push_back(cache);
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
        if (kind == fs::Kind::folder) {
            for (const auto& below : fs::list_files(m_installation / path)) {
                add_users_file(path::join(path, below));
            }
            m_out.insert(path);
        } else if (kind != fs::Kind::absent) {
            add_users_file(path);
        }
    }

    Clearance finish() && {
        Clearance clearance{.pruned = std::move(m_pruned)};
        for (const auto& path : m_out) {
            if (!path::has_ancestor_in(m_out, path)) {
                clearance.out.push_back(path);
            }
        }
        clearance.conflicts.assign(m_conflicts.begin(), m_conflicts.end());
        return clearance;
    }

private:
    void add_runtime_bytecode_in(const std::string& cache) {
        if (fs::status(m_installation / cache).kind != fs::Kind::folder) {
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
    path::Set m_conflicts;
    Strings m_pruned;
};

/// One on each line.
std::string conflict_lines(const Strings& conflicts) {
    if (conflicts.size() <= conflicts_shown) {
        return join(conflicts, "\n");
    }
    Strings lines(conflicts.begin(), conflicts.begin() + conflicts_shown);
    lines.push_back(fmt::format("and {} more", conflicts.size() - conflicts_shown));
    return join(lines, "\n");
}

} // namespace

Clearance clear_the_way(const Installation& installation, const Strings& leaving, const Strings& coming,
                        const Strings& folders, Workers& workers) {
    ClearanceBuilder builder(installation, find_obstacles(installation, leaving, coming, folders));
    builder.add_own_files(leaving, workers);
    builder.add_runtime_bytecode();
    builder.add_obstacles();
    for (const auto& path : coming) {
        builder.make_room_at(path);
    }
    return std::move(builder).finish();
}

void settle_conflicts(const Strings& conflicts, bool force, const std::string& action,
                      std::string_view fate) {
    if (conflicts.empty()) {
        return;
    }
    const std::string list = fmt::format("{} changed or added here:{}", counted(conflicts.size(), "file"),
                                         indented(conflict_lines(conflicts)));
    if (!force) {
        throw Error(Exit::failure, fmt::format("cannot {}: it would replace {}", action, list),
                    fmt::format("nothing was changed; with --force they are replaced, and {}", fate));
    }
    report::warn("replacing " + list, std::string(fate));
}

} // namespace envpack
