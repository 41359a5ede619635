#include "compose/imports.hpp"

#include "audit/needs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "known/packages.hpp"

#include <algorithm>
#include <span>

namespace envpack {
namespace {

std::span<const PlannedFile> files_starting_with(const Plan& plan, const std::string& start) {
    const auto first = std::partition_point(plan.files.begin(), plan.files.end(),
                                            [&](const PlannedFile& file) { return file.path < start; });
    const auto last = std::partition_point(
        first, plan.files.end(), [&](const PlannedFile& file) { return file.path.starts_with(start); });
    return {first, last};
}

/// "a.b.c" gives "a.b". Empty for a top-level module.
std::string parent_module(const std::string& module) {
    const size_t dot = module.rfind('.');
    return dot == std::string::npos ? "" : module.substr(0, dot);
}

/// The full name of a module that a source in `package` imports. In "a.b", ".c" is "a.b.c" and "..c" is
/// "a.c".
std::string absolute_module(const std::string& name, const std::string& package) {
    const size_t dots = std::min(name.find_first_not_of('.'), name.size());
    Strings parts;
    if (dots > 0) {
        parts = words(package, ".");
        const size_t levels_up = std::min(dots - 1, parts.size());
        parts.resize(parts.size() - levels_up);
    }
    append(parts, words(name, "."));
    return join(parts, ".");
}

/// Whether the module's own wheel ships a library that it links, in a folder such as auditwheel makes.
bool links_vendored_library(const Plan& plan, const PlannedFile& module) {
    return std::any_of(plan.files.begin(), plan.files.end(), [&](const PlannedFile& file) {
        return file.package == module.package && path::parent(file.path).ends_with(".libs") &&
               has(module.entry->binary->needed, path::name(file.path));
    });
}

/// Follows unconditional imports from module to module, and collects the extension modules on the way.
class ImportWalker {
public:
    ImportWalker(const Draft& draft, const Plan& plan)
        : m_draft(draft), m_plan(plan), m_python(*draft.index.python) {}

    void walk(const std::string& module) {
        m_pending = {module};
        while (!m_pending.empty()) {
            const std::string next = std::move(m_pending.back());
            m_pending.pop_back();
            if (next.empty() || m_seen.contains(next)) {
                continue;
            }
            m_seen.insert(next);
            visit(next);
        }
    }

    /// The paths of those that all the walks so far have met.
    const Strings& extensions() const { return m_extensions; }

private:
    void visit(const std::string& module) {
        const std::string stem = path::join(m_python.site_packages, replace_all(module, ".", "/"));
        const std::string parent = parent_module(module);
        m_pending.push_back(parent);
        add_extensions(stem);
        add_extensions(stem + "/__init__");
        for (const auto& core : core_modules_of(module)) {
            add_extensions(path::join(stem, core));
        }
        if (const PlannedFile* init = m_plan.find(stem + "/__init__.py")) {
            queue_imports(*init, module);
            if (parent.empty()) {
                add_sole_binding(stem);
            }
        } else if (const PlannedFile* source = m_plan.find(stem + ".py")) {
            queue_imports(*source, parent);
        }
    }

    /// `stem` is a module's path without its suffix, such as ".abi3.so".
    void add_extensions(const std::string& stem) {
        for (const PlannedFile& file : files_starting_with(m_plan, stem + ".")) {
            if (is_extension_module(m_python, file.path)) {
                m_extensions.push_back(file.path);
            }
        }
    }

    /// A package's only extension module is no optional speed-up if its wheel ships a library for it, as
    /// pyzmq's does. Such a package needs that module, however it goes about loading it.
    void add_sole_binding(const std::string& package_folder) {
        std::vector<const PlannedFile*> modules;
        for (const PlannedFile& file : files_starting_with(m_plan, package_folder + "/")) {
            if (file.entry->binary && is_extension_module(m_python, file.path)) {
                modules.push_back(&file);
            }
        }
        if (modules.size() == 1 && links_vendored_library(m_plan, *modules[0])) {
            m_extensions.push_back(modules[0]->path);
        }
    }

    /// `package` is the one that the source's relative imports start from.
    void queue_imports(const PlannedFile& source, const std::string& package) {
        const auto& imports = m_draft.layer(*source.layer).facts.imports;
        const auto listed = imports.find(source.entry->path);
        if (listed == imports.end()) {
            return;
        }
        for (const auto& name : words(listed->second)) {
            m_pending.push_back(absolute_module(name, package));
        }
    }

    const Draft& m_draft;
    const Plan& m_plan;
    const Python& m_python;
    Strings m_pending;
    std::set<std::string> m_seen;
    Strings m_extensions;
};

/// Whether the plan has a file or a folder for this top-level module.
bool has_module(const Plan& plan, const Python& python, std::string_view name) {
    const std::string stem = path::join(python.site_packages, name);
    return !files_starting_with(plan, stem + ".").empty() || !files_starting_with(plan, stem + "/").empty();
}

/// Warns only of a module whose package is known to have another name.
void warn_if_module_is_absent(const Plan& plan, const Python& python, const std::string& module) {
    const std::string_view top_level = before(module, ".");
    const std::string_view package = package_of_module(top_level);
    if (!package.empty() && !has_module(plan, python, top_level)) {
        report::warn(fmt::format("check.imports lists {}, which no package in the bundle has", module),
                     fmt::format("add {} to the pip packages", package));
    }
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
        warn_if_module_is_absent(plan, *draft.index.python, module);
    }
    Strings extensions = walker.extensions();
    std::sort(extensions.begin(), extensions.end());
    return extensions;
}

} // namespace envpack
