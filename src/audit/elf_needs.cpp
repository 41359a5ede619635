#include "audit/loader.hpp"
#include "audit/needs.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"
#include "known/system_libraries.hpp"

#include <algorithm>

namespace envpack {
namespace {

void keep_more_important(Culprit& kept, const Culprit& other) {
    if (kept.file == nullptr || other.importance > kept.importance) {
        kept = other;
    }
}

/// Empty if the file needs no version of glibc's symbols.
std::string highest_glibc(const BinaryFacts& elf) {
    std::string highest;
    for (const auto& [library, names] : elf.versions_needed) {
        if (!libraries::is_glibc(library)) {
            continue;
        }
        for (const auto& name : names) {
            const std::string_view version = glibc_of_symbol_version(name);
            if (compare_versions(version, highest) > 0) {
                highest = version;
            }
        }
    }
    return highest;
}

/// The order of `RuntimeNeeds::glibc`.
bool is_more_pressing(const VersionDemand& a, const VersionDemand& b) {
    if (a.culprit.is_used() != b.culprit.is_used()) {
        return a.culprit.is_used();
    }
    return compare_versions(a.version, b.version) > 0;
}

/// The symbol versions that are asked of the library.
const Strings& versions_for(const NeededEntry& need) {
    static const Strings none;
    const auto& by_library = need.by->elf().versions_needed;
    const auto found = by_library.find(need.name);
    return found == by_library.end() ? none : found->second;
}

/// The highest of these symbol versions that the library does not define. Empty if it satisfies them all.
std::string highest_undefined(const Strings& versions, const BinaryFacts& library) {
    if (library.versions_defined.empty()) { // the loader lets an unversioned library pass
        return {};
    }
    std::string highest;
    for (const auto& version : versions) {
        if (has(library.versions_defined, version)) {
            continue;
        }
        if (SymbolVersionLess()(highest, version)) {
            highest = version;
        }
    }
    return highest;
}

/// Loads each ELF file of a plan as the loader would, and records what it needs.
class ElfNeedsCollector {
public:
    ElfNeedsCollector(const Index& index, const Plan& plan, RuntimeNeeds& needs)
        : m_index(index), m_plan(plan), m_loader(index, plan), m_needs(needs),
          m_imported(index.imported.begin(), index.imported.end()) {
        for (const PlannedFile& file : plan.files) {
            const std::string_view name = path::name(file.path);
            if (!contains(name, ".so") || !is_for_running(file)) {
                continue;
            }
            const PlannedFile* library = m_loader.elf_at(file.path);
            m_bundled[name].insert(library);
            if (file.entry->binary) {
                m_bundled[file.entry->binary->soname].insert(library);
            }
        }
    }

    /// The most important come first, so a library takes the importance of its most important user.
    void follow_roots() {
        for (const Importance importance : {Importance::imported, Importance::linked, Importance::other}) {
            for (const PlannedFile& file : m_plan.files) {
                if (is_root(file, importance)) {
                    follow(file, importance);
                }
            }
        }
        m_needs.search_steps = m_loader.steps();
    }

    /// Records what the files that `follow_roots` reached need of glibc.
    void add_glibc_needs() {
        for (const PlannedFile& file : m_plan.files) {
            const auto reached = m_importances.find(&file);
            if (reached == m_importances.end()) {
                continue;
            }
            const Culprit culprit{.file = &file, .importance = reached->second};
            const BinaryFacts& elf = *file.entry->binary;
            const std::string version = highest_glibc(elf);
            if (!version.empty() && (culprit.is_used() || !is_optional_backend(file.path))) {
                m_needs.glibc.push_back({.version = version, .culprit = culprit});
            }
            if (elf.executable_stack && m_opened.contains(&file)) { // a program's own start allows one
                m_needs.executable_stacks.push_back(culprit);
            }
            if (elf.uses_dl_sym && culprit.is_used()) {
                m_needs.glibc_internals.push_back(culprit);
            }
        }
        std::stable_sort(m_needs.glibc.begin(), m_needs.glibc.end(), is_more_pressing);
    }

private:
    /// False for a stub, a cross-compiler's library and one of envpack's forwarders.
    bool is_for_running(const PlannedFile& file) const {
        return !libraries::is_decoy(file.path) && !libraries::is_in_sysroot(file.path) &&
               !path::within(file.path, m_index.target.layout().library_links);
    }

    bool is_python(const PlannedFile& file) const {
        return m_index.python && m_plan.resolve(m_index.python->executable) == &file;
    }

    bool is_likely_module(const PlannedFile& file) const {
        if (!m_index.python || !is_extension_module(*m_index.python, file.path)) {
            return false;
        }
        // A plain NAME.so may be a helper that is never imported, as in debugpy.
        const std::string_view name = path::name(file.path);
        const bool has_plain_name = !name.starts_with('_') && after(name, ".") == "so";
        return file.entry->binary->is_module || !has_plain_name;
    }

    /// Of the file by itself, whatever links it.
    Importance importance_of(const PlannedFile& file) const {
        if (m_imported.contains(file.path) || is_python(file)) {
            return Importance::imported;
        }
        if (contains(file.path, "/tests/") || contains(file.path, "/test/")) {
            return Importance::other;
        }
        const bool can_be_started = is_program(file) && file.entry->executable;
        return can_be_started || is_likely_module(file) ? Importance::linked : Importance::other;
    }

    bool is_root(const PlannedFile& file, Importance importance) const {
        if (!file.entry->binary || !is_for_running(file) || importance_of(file) != importance) {
            return false;
        }
        // A library that something else loads has already been followed, with that one's search path.
        return importance != Importance::other || !m_importances.contains(&file);
    }

    void follow(const PlannedFile& root, Importance importance) {
        std::set<const PlannedFile*>& settled = is_program(root) ? m_settled_for_programs : m_settled;
        const LinkMap process = m_loader.load(
            root.path, [&](const LoadedObject& library) { return !settled.contains(library.file); });
        note_settled(process, settled);
        mark_reached(root, root, importance);
        for (const NeededEntry& need : process.needs) {
            const Culprit culprit{.file = need.by->file, .importance = importance};
            if (need.found != nullptr) {
                mark_reached(*need.found->file, root, importance);
                check_versions(need, culprit);
            } else if (must_come_from_host(need.name)) {
                add_host_library(need, culprit);
            }
        }
    }

    /// Whether the search for this library might end otherwise if another file had loaded its user.
    bool depends_on_loader(const NeededEntry& need) const {
        const auto copies = m_bundled.find(path::name(need.name));
        if (copies == m_bundled.end()) {
            return false;
        }
        return need.found == nullptr || copies->second.size() > 1;
    }

    /// Notes the files from which every search, however deep, has the one answer that it can have. They need
    /// not be followed again, which keeps the work linear.
    void note_settled(const LinkMap& process, std::set<const PlannedFile*>& settled) const {
        std::multimap<const LoadedObject*, const LoadedObject*> users;
        std::vector<const LoadedObject*> pending;
        for (const NeededEntry& need : process.needs) {
            users.emplace(need.found, need.by);
            if (depends_on_loader(need)) {
                pending.push_back(need.by);
            }
        }
        std::set<const LoadedObject*> unsettled;
        while (!pending.empty()) {
            const LoadedObject* object = pending.back();
            pending.pop_back();
            if (!unsettled.insert(object).second) {
                continue;
            }
            const auto [first, last] = users.equal_range(object);
            for (auto user = first; user != last; ++user) {
                pending.push_back(user->second);
            }
        }
        for (const NeededEntry& need : process.needs) {
            if (!unsettled.contains(need.by)) {
                settled.insert(need.by->file);
            }
        }
    }

    void mark_reached(const PlannedFile& file, const PlannedFile& root, Importance importance) {
        m_importances.try_emplace(&file, importance);
        if (!is_program(root)) {
            m_opened.insert(&file);
        }
    }

    /// For a library that the search did not find. If the bundle has it elsewhere, its framework loads it
    /// first.
    bool must_come_from_host(const std::string& name) const {
        return !libraries::is_glibc(name) && !m_bundled.contains(name);
    }

    void add_host_library(const NeededEntry& need, const Culprit& culprit) {
        HostLibrary& library = m_needs.libraries[need.name];
        const PlannedFile& file = *culprit.file;
        const bool is_optional =
            needs_host_only_for_windows(file.package->name) || is_optional_backend(file.path);
        const bool is_first = library.culprit.file == nullptr;
        const bool ends_being_optional = library.is_optional && !is_optional && culprit.is_used() &&
                                         library.culprit.importance != Importance::imported;
        if (is_first || ends_being_optional) { // the most important users come first
            library.culprit = culprit;
            library.is_optional = is_optional;
        }
        for (const auto& version : versions_for(need)) {
            keep_more_important(library.versions[version], culprit);
        }
        const BinaryFacts& user = need.by->elf();
        const Strings& search_path = user.runpath.empty() ? user.rpath : user.runpath;
        for (const auto& folder : search_path) {
            if (folder.starts_with('/')) {
                add_unique(library.folders, folder);
            }
        }
    }

    /// Reports a library of the bundle that is too old for its user, once for each package that uses it.
    void check_versions(const NeededEntry& need, const Culprit& culprit) {
        const LoadedObject& library = *need.found;
        const std::string undefined = highest_undefined(versions_for(need), library.elf());
        if (undefined.empty()) {
            return;
        }
        const Package& user = *culprit.file->package;
        const bool is_new = m_reported_users[library.file].insert(&user).second;
        if (!is_new) {
            return;
        }
        const Package& provider = *library.file->package;
        m_needs.faults.push_back(
            {.rule = is_libstdcxx(library.elf().soname) ? Rule::libstdcxx : Rule::library_version,
             .severity = culprit.severity(),
             .message = fmt::format("{} needs {}, which the copy that the loader will use lacks: {} of {}",
                                    culprit.describe(), undefined, library.path, provider.label()),
             .hint = fmt::format("ask for a newer {}, or an older {}", provider.name, user.name)});
    }

    const Index& m_index;
    const Plan& m_plan;
    Loader m_loader;
    RuntimeNeeds& m_needs;
    std::set<std::string_view> m_imported;
    std::map<std::string_view, std::set<const PlannedFile*>> m_bundled; ///< its libraries, by name and SONAME
    std::set<const PlannedFile*> m_settled;                             ///< see `note_settled`
    std::set<const PlannedFile*> m_settled_for_programs;    ///< apart, since these do not count as opened
    std::map<const PlannedFile*, Importance> m_importances; ///< of the files reached so far
    std::set<const PlannedFile*> m_opened;                  ///< by `dlopen`
    std::map<const PlannedFile*, std::set<const Package*>> m_reported_users; ///< by library
};

/// What the bundle's activation sets a variable to. Empty if it does not set it.
std::string_view bundle_variable(const Index& index, const std::string& name) {
    const auto found = index.variables.find(name);
    if (found == index.variables.end()) {
        return {};
    }
    return found->second;
}

} // namespace

bool is_extension_module(const Python& python, std::string_view path) {
    const std::string_view python_folder = path::parent(python.site_packages);
    const std::string_view name = path::name(path);
    if (!(name.ends_with(".so") || name.ends_with(".pyd")) || !path::within(path, python_folder)) {
        return false;
    }
    const std::string_view packages = path::parent(path.substr(python_folder.size()));
    if (contains(packages, ".")) { // a folder such as numpy.libs cannot be imported
        return false;
    }
    const std::string_view suffix = name.substr(name.find('.'));
    const std::string version = replace_all(major_minor(python.version), ".", "");
    return has({".so", ".abi3.so", ".pyd"}, suffix) || suffix.starts_with(".cpython-" + version) ||
           (suffix.starts_with(".cp" + version) && suffix.ends_with(".pyd"));
}

void add_elf_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    ElfNeedsCollector collector(index, plan, needs);
    collector.follow_roots();
    collector.add_glibc_needs();
    if (allows_executable_stack(bundle_variable(index, "GLIBC_TUNABLES"))) {
        needs.executable_stacks.clear();
    }
    const Strings library_path = words(bundle_variable(index, "LD_LIBRARY_PATH"), ":");
    for (auto& [name, library] : needs.libraries) {
        append(library.folders, library_path);
    }
}

} // namespace envpack
