#include "install/changes.hpp"

#include "base/path.hpp"
#include "install/derive.hpp"
#include "install/post_link.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_same(const PlannedFile& a, const PlannedFile& b) {
    const FileEntry& x = *a.entry;
    const FileEntry& y = *b.entry;
    return x.type == y.type && x.sha256 == y.sha256 && x.executable == y.executable &&
           x.patches == y.patches && a.target() == b.target() &&
           (x.mtime == y.mtime || !a.path.ends_with(".py")); // bytecode is valid for one time
}

struct Comparison {
    bool is_repair() const { return target.id() == old.state.bundle_id; }

    bool is_unchanged(const Package& package) const {
        const auto& packages = target.index().packages;
        return std::find(packages.begin(), packages.end(), package) != packages.end() &&
               target.index().python == old.head.index().python;
    }

    void choose_files() {
        const Differences damage = is_repair() ? compare_with_disk(old, workers) : Differences();
        damaged.insert(damage.changed.begin(), damage.changed.end());
        damaged.insert(damage.missing.begin(), damage.missing.end());
        for (const auto& path : path::Set(damaged)) {
            if (const auto& python = target.index().python; python && python->is_source(path)) {
                damaged.insert(python->bytecode_path(path));
            }
        }
        const auto stays = [&](const PlannedFile& file, const Plan& other) {
            const PlannedFile* twin = other.find(file.path);
            return twin != nullptr && is_same(file, *twin) && !damaged.contains(file.path);
        };
        std::copy_if(plan.files.begin(), plan.files.end(), std::back_inserter(changes.coming.files),
                     [&](const PlannedFile& file) { return !stays(file, old.plan); });
        for (const PlannedFile& file : old.plan.files) {
            if (!stays(file, plan)) {
                changes.leaving.push_back(file.path);
            }
        }
        const auto scripts = [](const Index& index, const Plan& files) {
            std::vector<Package> packages;
            for (const Package* package : packages_with_scripts(index, files)) {
                packages.push_back(*package);
            }
            return packages;
        };
        changes.scripts_changed = scripts(target.index(), plan) != scripts(old.head.index(), old.plan);
        for (const auto& [path, print] : old.state.scripted) { // all scripts run again if one has changed
            const bool own = old.plan.find(path) == nullptr && !old.state.derived.contains(path);
            if (own && changes.scripts_changed) {
                changes.leaving.push_back(path);
            } else if (!has(changes.leaving, path)) {
                changes.scripted[path] = print;
            }
        }
    }

    void choose_derived() {
        const Index& index = target.index();
        const Index& before = old.head.index();
        const auto sets_variables = [](const std::string& path) {
            return path::parent(path) == variables_folder;
        };
        const bool same_activation =
            index.name == before.name && index.variables == before.variables &&
            std::none_of(changes.leaving.begin(), changes.leaving.end(), sets_variables) &&
            std::none_of(changes.coming.files.begin(), changes.coming.files.end(),
                         [&](const PlannedFile& file) { return sets_variables(file.path); });
        std::set<std::string> same_records;
        for (const Package& package : before.packages) {
            if (is_unchanged(package)) {
                same_records.insert(record_path(package));
            }
        }
        for (const auto& [path, digest] : old.state.derived) {
            const PlannedFile* source = old.plan.find(source_of_bytecode(path));
            const bool theirs =
                (path == history_file || (path.starts_with("bin/activate") && same_activation)) &&
                old.condition(path) == Condition::changed;
            const bool same = same_records.contains(path) ||
                              (source != nullptr && is_unchanged(*source->package)) ||
                              (path == installer_file() && index.installer == before.installer);
            if ((theirs || same) && !damaged.contains(path)) {
                changes.kept[path] = digest;
            } else {
                changes.leaving.push_back(path);
            }
        }
        append(changes.leaving, {std::string(state_file), std::string(head_file)});
        for (const Package& package : index.packages) {
            if (!record_path(package).empty() && !changes.kept.contains(record_path(package))) {
                changes.records.push_back(record_path(package));
            }
        }
    }

    const Installation& old;
    const Bundle& target;
    const Plan& plan;
    Workers& workers;
    path::Set damaged = {};
    Changes changes = {};
};

} // namespace

Changes find_changes(const Installation& old, const Bundle& target, const Plan& plan, Workers& workers) {
    Comparison comparison{old, target, plan, workers};
    comparison.choose_files();
    comparison.choose_derived();
    std::set_difference(plan.folders.begin(), plan.folders.end(), old.plan.folders.begin(),
                        old.plan.folders.end(), std::back_inserter(comparison.changes.coming.folders));
    return std::move(comparison.changes);
}

} // namespace envpack
