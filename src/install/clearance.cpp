#include "install/clearance.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The files and links that stand where `paths` need folders. Nothing is ever done through such a link.
path::Set obstacles(const Installation& installation, const Strings& paths, const Strings& folders) {
    path::Set needed;
    for (const auto& folder : folders) {
        path::add_with_parents(needed, folder);
    }
    for (const auto& path : paths) {
        path::add_with_parents(needed, path::parent(path));
    }
    path::Set found;
    for (const auto& folder : needed) { // parents first
        const fs::Kind kind =
            path::has_ancestor_in(found, folder) ? fs::Kind::absent : fs::status(installation / folder).kind;
        if (kind != fs::Kind::absent && kind != fs::Kind::folder) {
            found.insert(folder);
        }
    }
    return found;
}

void add_runtime_bytecode(const Installation& installation, path::Set& out, Strings& pruned) {
    path::Set folders;
    for (const auto& path : out) {
        if (path.ends_with(".py")) {
            folders.insert(path::join(path::parent(path), "__pycache__"));
        }
    }
    for (const auto& folder : folders) {
        for (const auto& name : fs::status(installation / folder).kind == fs::Kind::folder
                                    ? fs::list(installation / folder)
                                    : Strings()) {
            if (const std::string path = path::join(folder, name);
                !installation.knows(path) && out.contains(source_of_bytecode(path))) {
                out.insert(path);
            }
        }
        pruned.push_back(folder);
    }
}

} // namespace

Clearance clear_the_way(const Installation& installation, const Strings& leaving, const Strings& coming,
                        const Strings& folders, Workers& workers) {
    Clearance clearance;
    Strings all = leaving;
    append(all, coming);
    const path::Set blocked = obstacles(installation, all, folders);
    Strings own = leaving;
    std::erase_if(own, [&](const auto& path) { return path::has_ancestor_in(blocked, path); });
    std::vector<Condition> conditions(own.size());
    workers.for_each(own.size(), [&](size_t i) { conditions[i] = installation.condition(own[i]); });
    path::Set out(own.begin(), own.end());
    path::Set conflicts;
    for (size_t i = 0; i < own.size(); ++i) {
        if (conditions[i] == Condition::changed && !path::within(own[i], state_folder)) {
            conflicts.insert(own[i]);
        }
    }
    add_runtime_bytecode(installation, out, clearance.pruned);
    const auto evict = [&](const std::string& path) {
        if (out.insert(path).second && source_of_bytecode(path).empty()) {
            conflicts.insert(path);
        }
    };
    std::for_each(blocked.begin(), blocked.end(), evict);
    for (const auto& path : coming) {
        const fs::Kind kind =
            path::has_ancestor_in(blocked, path) ? fs::Kind::absent : fs::status(installation / path).kind;
        if (kind == fs::Kind::folder) { // it becomes a file
            for (const auto& below : fs::list_files(installation / path)) {
                evict(path::join(path, below));
            }
            out.insert(path);
        } else if (kind != fs::Kind::absent) {
            evict(path);
        }
    }
    std::copy_if(out.begin(), out.end(), std::back_inserter(clearance.out),
                 [&](const auto& path) { return !path::has_ancestor_in(out, path); });
    clearance.conflicts.assign(conflicts.begin(), conflicts.end());
    return clearance;
}

void settle_conflicts(const Strings& conflicts, bool force, const std::string& action,
                      std::string_view fate) {
    if (conflicts.empty()) {
        return;
    }
    constexpr size_t shown = 50;
    Strings lines(conflicts.begin(),
                  conflicts.begin() + static_cast<ptrdiff_t>(std::min(shown, conflicts.size())));
    append(lines, conflicts.size() > shown ? Strings{fmt::format("and {} more", conflicts.size() - shown)}
                                           : Strings());
    const std::string list = fmt::format("{} changed or added here:{}", counted(conflicts.size(), "file"),
                                         indented(join(lines, "\n")));
    if (!force) {
        throw Error(Exit::failure, fmt::format("cannot {}: it would replace {}", action, list),
                    fmt::format("nothing was changed; with --force they are replaced, and {}", fate));
    }
    report::warn("replacing " + list, std::string(fate));
}

} // namespace envpack
