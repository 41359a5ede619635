#include "compose/early_imports.hpp"

#include "audit/loader.hpp"
#include "audit/needs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "known/libraries.hpp"
#include "known/standard_modules.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Finds the files whose symbols would take the place of a standard library's own.
class CopyFinder {
public:
    CopyFinder(const Draft& draft, const Plan& plan)
        : m_draft(draft), m_plan(plan), m_python(*draft.index.python), m_loader(draft.index, plan) {}

    /// The first such file, or null.
    const PlannedFile* harmful_copy_of(const StandardLibrary& library) const {
        const auto is_copy = [&](const PlannedFile& file) { return has_copy(file, library); };
        if (std::ranges::none_of(m_plan.files, is_copy)) {
            return nullptr;
        }
        const auto everything = [](const LoadedObject&) { return true; };
        for (const PlannedFile& file : m_plan.files) {
            const bool may_be_opened =
                file.entry->binary && (is_copy(file) || is_extension_module(m_python, file.path));
            if (!may_be_opened || is_program(file)) {
                continue;
            }
            if (const PlannedFile* copy = copy_loaded_first(m_loader.load(file.path, everything), library)) {
                return copy;
            }
        }
        return nullptr;
    }

private:
    bool has_copy(const PlannedFile& file, const StandardLibrary& library) const {
        if (!file.entry->binary || libraries::unversioned(file.entry->binary->soname) == library.name) {
            return false;
        }
        const auto& exports = m_draft.layer(*file.layer).facts.exports;
        const auto found = exports.find(file.entry->path);
        return found != exports.end() && has(found->second, library.symbol);
    }

    /// The loader looks for each symbol in the order in which it has loaded the files.
    const PlannedFile* copy_loaded_first(const LinkMap& process, const StandardLibrary& library) const {
        const PlannedFile* copy = has_copy(*process.root->file, library) ? process.root->file : nullptr;
        for (const NeededEntry& need : process.needs) {
            if (libraries::unversioned(need.name) == library.name) {
                return copy != nullptr && python_links(library, need.name) ? copy : nullptr;
            }
            if (copy == nullptr && need.found != nullptr && has_copy(*need.found->file, library)) {
                copy = need.found->file;
            }
        }
        return nullptr;
    }

    /// Whether Python's module for the library uses that version of it.
    bool python_links(const StandardLibrary& library, const std::string& soname) const {
        if (!m_python.base.empty()) { // the server's own Python, whose files are unknown here
            return true;
        }
        return std::ranges::any_of(m_plan.files, [&](const PlannedFile& file) {
            return file.entry->binary && before(path::name(file.path), ".") == library.module &&
                   path::name(path::parent(file.path)) == standard_extensions_folder &&
                   has(file.entry->binary->needed, soname);
        });
    }

    const Draft& m_draft;
    const Plan& m_plan;
    const Python& m_python;
    Loader m_loader;
};

Strings modules_to_import_early(const Draft& draft) {
    const Plan plan = draft.plan();
    const CopyFinder finder(draft, plan);
    Strings modules;
    for (const StandardLibrary& library : standard_libraries()) {
        if (has(modules, library.module)) {
            continue;
        }
        if (const PlannedFile* copy = finder.harmful_copy_of(library)) {
            report::step(fmt::format("Making Python import {} when it starts, because the copy of {} in {} "
                                     "would break it later",
                                     library.module, before(library.name, ".so"),
                                     Culprit{.file = copy}.describe()));
            modules.push_back(library.module);
        }
    }
    return modules;
}

/// Python runs each line that starts with "import". A server's own Python may lack one of the modules.
std::string early_imports_text(const Strings& modules) {
    std::string text =
        "# Written by envpack: a package would break these modules if it were imported first.\n";
    for (const auto& module : modules) {
        text += fmt::format("import sys; exec('try: import {}\\nexcept ImportError: pass')\n", module);
    }
    return text;
}

} // namespace

void add_early_imports(Draft& draft, const LayerStore& store) {
    if (!draft.index.python) {
        return;
    }
    const std::string file = path::join(draft.index.python->site_packages, early_imports_file);
    const Strings modules = modules_to_import_early(draft);
    if (modules.empty()) {
        return;
    }
    GeneratedFiles files;
    files.add(file, early_imports_text(modules));
    Package package{.kind = PackageKind::generated, .name = "early-imports"};
    draft.add_layer(package, files.layer(store));
    draft.index.packages.push_back(std::move(package));
}

} // namespace envpack
