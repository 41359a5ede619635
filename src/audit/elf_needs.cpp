#include "audit/loader.hpp"
#include "audit/needs.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "known/libraries.hpp"

#include <algorithm>

namespace envpack {
namespace {

void keep_more_important(Culprit& kept, const Culprit& other) {
    if (kept.file == nullptr || other.importance > kept.importance) {
        kept = other;
    }
}

std::string highest_glibc(const ElfFacts& elf) {
    std::string highest;
    for (const auto& [library, versions] : elf.versions_needed) {
        for (const auto& name : libraries::is_glibc(library) ? versions : Strings()) {
            const std::string_view version = name == "GLIBC_ABI_DT_RELR"   ? "2.36"
                                             : name.starts_with("GLIBC_2") ? after(name, "_")
                                                                           : "";
            highest = compare_versions(version, highest) > 0 ? version : highest;
        }
    }
    return highest;
}

class Collector {
public:
    Collector(const Index& index, const Plan& plan, RuntimeNeeds& needs)
        : m_index(index), m_plan(plan), m_loader(index, plan), m_needs(needs) {
        for (const PlannedFile& file : plan.files) {
            if (contains(path::name(file.path), ".so") && counts(file)) {
                m_present.emplace(path::name(file.path));
                m_present.emplace(file.entry->elf ? file.entry->elf->soname : "");
            }
        }
    }

    void follow_roots() {
        for (const Importance importance : {Importance::imported, Importance::linked, Importance::other}) {
            for (const PlannedFile& file : m_plan.files) {
                // A library that something else loads has been seen as that one sees it.
                if (file.entry->elf && counts(file) && importance_of(file) == importance &&
                    (importance != Importance::other || !m_importances.contains(&file))) {
                    follow(file, importance);
                }
            }
        }
    }

    void note_files() {
        for (const PlannedFile& file : m_plan.files) {
            const auto seen = m_importances.find(&file);
            if (seen == m_importances.end()) {
                continue;
            }
            const Culprit culprit{&file, seen->second};
            const ElfFacts& elf = *file.entry->elf;
            if (const std::string version = highest_glibc(elf); !version.empty()) {
                m_needs.glibc.push_back({version, culprit});
            }
            if (elf.executable_stack && m_opened.contains(&file)) { // a program's own start allows one
                m_needs.executable_stacks.push_back(culprit);
            }
            if (elf.uses_dl_sym && culprit.importance != Importance::other) {
                m_needs.glibc_internals.push_back(culprit);
            }
        }
        std::stable_sort(m_needs.glibc.begin(), m_needs.glibc.end(), [](const auto& a, const auto& b) {
            const bool first = a.culprit.importance != Importance::other;
            return first != (b.culprit.importance != Importance::other)
                       ? first
                       : compare_versions(a.version, b.version) > 0;
        });
    }

private:
    /// Not a stub, a cross-compiler's library or one of our forwarders.
    bool counts(const PlannedFile& file) const {
        return !libraries::is_decoy(file.path) && !contains(file.path, "/sysroot/") &&
               !path::within(file.path, m_index.target.layout().library_links);
    }

    Importance importance_of(const PlannedFile& file) const {
        if (has(m_index.imported, file.path) ||
            (m_index.python && m_plan.resolve(m_index.python->executable) == &file)) {
            return Importance::imported;
        }
        // A plain NAME.so may be a helper that is never imported, as in debugpy.
        const std::string_view name = path::name(file.path);
        const bool module = m_index.python && is_extension_module(*m_index.python, file.path) &&
                            (file.entry->elf->is_module || name.starts_with('_') || after(name, ".") != "so");
        const bool usable = module || (is_program(file) && file.entry->executable);
        return usable && !contains(file.path, "/tests/") && !contains(file.path, "/test/")
                   ? Importance::linked
                   : Importance::other;
    }

    void note(const PlannedFile* file, Importance importance, bool opened) {
        m_importances.try_emplace(file, importance); // the weightiest roots come first
        if (opened) {
            m_opened.insert(file);
        }
    }

    void follow(const PlannedFile& root, Importance importance) {
        const LinkMap process = m_loader.load(root.path);
        note(&root, importance, !is_program(root));
        for (const NeededEntry& need : process.needs) {
            const Culprit culprit{need.by->file, importance};
            const auto& all = need.by->elf().versions_needed;
            const Strings versions = all.contains(need.name) ? all.at(need.name) : Strings();
            if (need.found != nullptr) {
                note(need.found->file, importance, !is_program(root));
                check_versions(culprit, versions, *need.found);
            } else if (!libraries::is_glibc(need.name) &&
                       !m_present.contains(need.name)) { // else its framework loads it first
                HostLibrary& library = m_needs.libraries[need.name];
                keep_more_important(library.culprit, culprit);
                for (const auto& version : versions) {
                    keep_more_important(library.versions[version], culprit);
                }
                for (const auto& folder :
                     need.by->elf().runpath.empty() ? need.by->elf().rpath : need.by->elf().runpath) {
                    append(library.folders, folder.starts_with('/') ? Strings{folder} : Strings());
                }
            }
        }
    }

    void check_versions(const Culprit& culprit, const Strings& versions, const LoadedObject& found) {
        const Strings& defined = found.elf().versions_defined;
        std::string lacking;
        for (const auto& version :
             defined.empty() ? Strings() : versions) { // the loader lets an unversioned library pass
            const bool higher =
                lacking.empty() || compare_versions(after(version, "_"), after(lacking, "_")) > 0;
            lacking = !has(defined, version) && higher ? version : lacking;
        }
        if (!lacking.empty() && m_mismatches.emplace(culprit.file->package, found.file).second) {
            const bool standard = found.elf().soname.starts_with("libstdc++");
            m_needs.faults.push_back(
                {standard ? Rule::libstdcxx : Rule::library_version,
                 culprit.importance == Importance::other ? Severity::warning : Severity::refusal,
                 fmt::format("{} needs {}, which the copy that the loader will use lacks: {} of {}",
                             culprit.describe(), lacking, found.path, found.file->package->label()),
                 fmt::format("ask for a newer {}, or an older {}", found.file->package->name,
                             culprit.file->package->name)});
        }
    }

    const Index& m_index;
    const Plan& m_plan;
    Loader m_loader;
    RuntimeNeeds& m_needs;
    std::set<std::string, std::less<>> m_present;
    std::map<const PlannedFile*, Importance> m_importances;
    std::set<const PlannedFile*> m_opened; ///< by `dlopen`
    std::set<std::pair<const Package*, const PlannedFile*>> m_mismatches;
};

} // namespace

bool is_extension_module(const Python& python, std::string_view path) {
    const std::string_view name = path::name(path);
    const std::string_view suffix = name.substr(before(name, ".").size());
    const std::string_view below =
        path.substr(std::min(path.size(), path::parent(python.site_packages).size()));
    const bool tagged = suffix == ".abi3.so" ||
                        suffix.starts_with(".cpython-" + replace_all(major_minor(python.version), ".", ""));
    return name.ends_with(".so") && path::within(path, path::parent(python.site_packages)) &&
           !contains(path::parent(below), ".") && (tagged || suffix == ".so");
}

void add_elf_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    Collector collector(index, plan, needs);
    collector.follow_roots();
    collector.note_files();
    if (index.variables.contains("GLIBC_TUNABLES") &&
        contains(index.variables.at("GLIBC_TUNABLES"), "execstack=2")) {
        needs.executable_stacks.clear();
    }
    const Strings outside =
        words(index.variables.contains("LD_LIBRARY_PATH") ? index.variables.at("LD_LIBRARY_PATH") : "", ":");
    for (auto& entry : needs.libraries) {
        append(entry.second.folders, outside);
    }
}

} // namespace envpack
