#include "compose/hidden_modules.hpp"

#include "base/path.hpp"
#include "base/report.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A file of a package, below site-packages.
struct SiteFile {
    std::string name; ///< relative to that
    LayerUse* use;
    const FileEntry* entry;
};

std::vector<SiteFile> site_files_of(Package& package, const Draft& draft) {
    const std::string start = draft.index.python->site_packages + "/";
    std::vector<SiteFile> files;
    for (LayerUse& use : package.layers) {
        for (const FileEntry& entry : draft.layer(use).table) {
            const std::string placed = use.placement.place(entry.path);
            if (placed.starts_with(start) && !use.placement.omit.contains(entry.path)) {
                files.push_back({.name = placed.substr(start.size()), .use = &use, .entry = &entry});
            }
        }
    }
    return files;
}

bool is_compiled(const SiteFile& file) {
    return file.name.ends_with(".so") || file.name.ends_with(".pyd");
}

std::string_view top_name_of(std::string_view name) {
    return name.substr(0, name.find_first_of("./"));
}

/// Without namespace packages, which many may share.
std::set<std::string> top_modules_in(const std::vector<SiteFile>& files) {
    std::set<std::string> modules;
    for (const SiteFile& file : files) {
        const bool is_code = file.name.ends_with(".py") || is_compiled(file);
        const std::string_view below = after(file.name, "/");
        if (is_code && (below.empty() || (below.starts_with("__init__.") && !contains(below, "/")))) {
            modules.emplace(top_name_of(file.name));
        }
    }
    return modules;
}

bool has_pip_metadata(const Package& package, const Draft& draft) {
    return std::ranges::any_of(
        package.layers, [&](const LayerUse& use) { return !draft.layer(use).facts.distributions.empty(); });
}

/// The files that each conda package without pip's metadata has in site-packages.
std::vector<std::pair<const Package*, std::vector<SiteFile>>> unrecorded_files(Draft& draft) {
    std::vector<std::pair<const Package*, std::vector<SiteFile>>> all;
    for (Package& package : draft.index.packages) {
        if (package.kind == PackageKind::conda && !has_pip_metadata(package, draft)) {
            std::vector<SiteFile> files = site_files_of(package, draft);
            if (!top_modules_in(files).empty()) {
                all.emplace_back(&package, std::move(files));
            }
        }
    }
    return all;
}

/// Several packages may each put their own Python files in one folder, beside an __init__.py that all have.
bool may_be_shared(const std::string& module, const std::vector<SiteFile>& files) {
    return std::ranges::none_of(files, [&](const SiteFile& file) {
        return top_name_of(file.name) == module && (is_compiled(file) || !contains(file.name, "/"));
    });
}

void give_module_to(const Package& wheel, const std::string& module, const Package& conda,
                    const std::vector<SiteFile>& files) {
    for (const SiteFile& file : files) {
        if (top_name_of(file.name) == module) {
            file.use->placement.omit.insert(file.entry->path);
        }
    }
    report::warn(
        fmt::format("the conda package {} and the wheel {} both have the module {}; that of {} is kept",
                    conda.label(), wheel.label(), module, wheel.name),
        fmt::format("to keep conda's instead, add \"{}; python_version < '0'\" to pip.overrides",
                    wheel.name));
}

} // namespace

void leave_out_hidden_modules(Draft& draft) {
    if (!draft.index.python) {
        return;
    }
    for (const auto& [conda, files] : unrecorded_files(draft)) {
        const std::set<std::string> of_conda = top_modules_in(files);
        for (Package& wheel : draft.index.packages) {
            if (wheel.kind != PackageKind::wheel) {
                continue;
            }
            for (const auto& module : top_modules_in(site_files_of(wheel, draft))) {
                if (of_conda.contains(module) && !may_be_shared(module, files)) {
                    give_module_to(wheel, module, *conda, files);
                }
            }
        }
    }
}

} // namespace envpack
