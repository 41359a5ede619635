// Windows finds a DLL by its name alone, in folders that packages add as they are imported. So one that the
// bundle has anywhere counts as found.

#include "audit/needs.hpp"
#include "base/path.hpp"
#include "known/windows.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Of the file by itself, whatever links it.
Importance importance_on_windows(const Index& index, const PlannedFile& file) {
    const bool is_python = index.python && file.path == index.python->executable;
    if (is_python || has(index.imported, file.path)) {
        return Importance::imported;
    }
    const bool is_entry = file.path.ends_with(".exe") || file.entry->binary->is_module;
    return is_entry && !windows::is_for_developers(file.path) ? Importance::linked : Importance::other;
}

class DllFollower {
public:
    DllFollower(const Plan& plan, RuntimeNeeds& needs) : m_needs(needs) {
        for (const PlannedFile& file : plan.files) {
            if (file.entry->binary) {
                m_bundled.emplace(lower(path::name(file.path)), &file);
            }
        }
    }

    /// The most important files must come first.
    void follow(const PlannedFile& root, Importance importance) {
        std::vector<const PlannedFile*> pending{&root};
        while (!pending.empty()) {
            const PlannedFile* file = pending.back();
            pending.pop_back();
            if (!m_seen.insert(file).second) {
                continue;
            }
            for (const auto& name : file->entry->binary->needed) {
                if (const PlannedFile* library = copy_for(*file, name)) {
                    pending.push_back(library);
                } else if (!windows::is_system_library(name)) {
                    m_needs.libraries.try_emplace(
                        name, HostLibrary{.culprit = {.file = file, .importance = importance}});
                }
            }
        }
    }

private:
    /// The one in the user's own package, or else the first. Null if the bundle has none.
    const PlannedFile* copy_for(const PlannedFile& user, const std::string& name) const {
        const auto [first, last] = m_bundled.equal_range(name);
        const auto own = std::find_if(
            first, last, [&](const auto& entry) { return entry.second->package == user.package; });
        if (own != last) {
            return own->second;
        }
        return first == last ? nullptr : first->second;
    }

    RuntimeNeeds& m_needs;
    std::multimap<std::string, const PlannedFile*> m_bundled;
    std::set<const PlannedFile*> m_seen;
};

} // namespace

void add_pe_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    DllFollower follower(plan, needs);
    for (const Importance importance : {Importance::imported, Importance::linked, Importance::other}) {
        for (const PlannedFile& file : plan.files) {
            if (file.entry->binary && importance_on_windows(index, file) == importance) {
                follower.follow(file, importance);
            }
        }
    }
    needs.windows_room = room_on_windows(plan);
}

} // namespace envpack
