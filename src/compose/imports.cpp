#include "compose/imports.hpp"

#include "audit/needs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "known/packages.hpp"

#include <algorithm>

namespace envpack {
namespace {

class ImportWalker {
public:
    ImportWalker(const Draft& draft, const Plan& plan)
        : m_draft(draft), m_plan(plan), m_python(*draft.index.python) {}

    void walk(const std::string& module) {
        for (m_pending = {module}; !m_pending.empty();) {
            const std::string next = std::move(m_pending.back());
            m_pending.pop_back();
            if (!next.empty() && m_seen.insert(next).second) {
                visit(next);
            }
        }
    }

    Strings found;

private:
    void visit(const std::string& module) {
        const std::string stem = path::join(m_python.site_packages, replace_all(module, ".", "/"));
        const std::string parent = contains(module, ".") ? module.substr(0, module.rfind('.')) : "";
        m_pending.push_back(parent);
        add_extension(stem);
        add_extension(stem + "/__init__");
        for (const auto& core : core_modules_of(module)) {
            add_extension(path::join(stem, core));
        }
        if (const PlannedFile* package = m_plan.find(stem + "/__init__.py")) {
            follow(*package, module);
            if (parent.empty()) {
                add_binding(stem + "/");
            }
        } else if (const PlannedFile* file = m_plan.find(stem + ".py")) {
            follow(*file, parent);
        }
    }

    void add_extension(const std::string& stem) {
        const auto& files = m_plan.files;
        auto file = std::partition_point(files.begin(), files.end(),
                                         [&](const PlannedFile& one) { return one.path < stem + "."; });
        for (; file != files.end() && file->path.starts_with(stem + "."); ++file) {
            if (is_extension_module(m_python, file->path)) {
                found.push_back(file->path);
            }
        }
    }

    /// A package's only extension module is no optional speed-up if its wheel ships a library for it, as
    /// pyzmq's does. Such a package needs that module, however it goes about loading it.
    void add_binding(const std::string& folder) {
        const auto& files = m_plan.files;
        std::vector<const PlannedFile*> modules;
        auto file = std::partition_point(files.begin(), files.end(),
                                         [&](const PlannedFile& one) { return one.path < folder; });
        for (; file != files.end() && file->path.starts_with(folder); ++file) {
            if (file->entry->elf && is_extension_module(m_python, file->path)) {
                modules.push_back(&*file);
            }
        }
        const auto is_its_library = [&](const PlannedFile& other) {
            return other.package == modules[0]->package && path::parent(other.path).ends_with(".libs") &&
                   has(modules[0]->entry->elf->needed, path::name(other.path));
        };
        if (modules.size() == 1 && std::any_of(files.begin(), files.end(), is_its_library)) {
            found.push_back(modules[0]->path);
        }
    }

    void follow(const PlannedFile& source, const std::string& package) {
        const auto& imports = m_draft.layer(*source.layer).facts.imports;
        const auto listed = imports.find(source.entry->path);
        for (const auto& name : listed == imports.end() ? Strings() : words(listed->second)) {
            const size_t dots = std::min(name.find_first_not_of('.'), name.size());
            Strings parts = dots == 0 ? Strings() : words(package, ".");
            parts.resize(parts.size() - std::min(parts.size(), dots == 0 ? 0 : dots - 1));
            append(parts, words(name, "."));
            m_pending.push_back(join(parts, "."));
        }
    }

    const Draft& m_draft;
    const Plan& m_plan;
    const Python& m_python;
    Strings m_pending;
    std::set<std::string> m_seen;
};

bool has_module(const Plan& plan, const Python& python, std::string_view name) {
    const std::string stem = path::join(python.site_packages, name);
    return std::any_of(plan.files.begin(), plan.files.end(), [&](const PlannedFile& file) {
        return file.path.starts_with(stem) && file.path.find_first_of("./", stem.size()) == stem.size();
    });
}

} // namespace

Strings imported_extensions(const Draft& draft, const Plan& plan) {
    if (!draft.index.python) {
        if (!draft.index.checks.imports.empty()) {
            report::warn("check.imports will fail, because the environment has no Python",
                         "add `python:` to the manifest");
        }
        return {};
    }
    ImportWalker walker(draft, plan);
    for (const auto& module : draft.index.checks.imports) {
        walker.walk(module);
        const std::string_view top = before(module, ".");
        if (!package_of_module(top).empty() && !has_module(plan, *draft.index.python, top)) {
            report::warn(fmt::format("check.imports lists {}, which no package in the bundle has", module),
                         fmt::format("add {} to the pip packages", package_of_module(top)));
        }
    }
    std::sort(walker.found.begin(), walker.found.end());
    return walker.found;
}

} // namespace envpack
