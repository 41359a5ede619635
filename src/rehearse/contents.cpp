#include "rehearse/contents.hpp"

#include "audit/needs.hpp"
#include "base/path.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"
#include "known/system_libraries.hpp"
#include "package/metadata.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Of a package that has no module of its own name.
constexpr size_t most_modules_tried = 5;
/// As in google.cloud.storage.
constexpr size_t deepest_namespace = 3;

bool is_public_name(const std::string& name) {
    static const Strings strays =
        words("test tests testing doc docs example examples sample samples benchmark "
              "benchmarks script scripts tools build setup conftest");
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
           std::ranges::all_of(name, is_letter) && !has(strays, name) && !name.starts_with("test_");
}

/// The module whose own file this is: "a/b/__init__.py" and "a/b.py" give "a.b". Empty for any other file.
std::string module_in_file(const Python& python, const PlannedFile& file) {
    const bool is_extension =
        file.entry->binary && file.entry->binary->is_module && is_extension_module(python, file.path);
    if (!path::within(file.path, python.site_packages) || !(file.path.ends_with(".py") || is_extension)) {
        return {};
    }
    Strings parts = words(path::relative(file.path, python.site_packages), "/");
    parts.back() = std::string(before(parts.back(), "."));
    if (parts.back() == "__init__") {
        parts.pop_back();
    }
    if (parts.size() > deepest_namespace || !std::ranges::all_of(parts, is_public_name)) {
        return {};
    }
    return join(parts, ".");
}

/// Those that lie in none of the others.
Strings outermost_modules(const path::Set& modules) {
    Strings outermost;
    for (const auto& module : modules) {
        if (outermost.empty() || !module.starts_with(outermost.back() + ".")) {
            outermost.push_back(module);
        }
    }
    return outermost;
}

bool is_named_after(const std::string& module, const Package& package) {
    const std::string name = normal_name(package.name);
    return normal_name(module) == name || normal_name(package_of_module(module)) == name;
}

Strings base_pythons_of(const Index& index, const Plan& plan) {
    if (!index.python || index.python->base.empty()) {
        return {};
    }
    Strings paths{index.python->base};
    for (const PlannedFile& file : plan.files) {
        if (file.path.starts_with(index.target.layout().python) && file.target().starts_with('/')) {
            add_unique(paths, file.target());
        }
    }
    return paths;
}

} // namespace

Strings requested_modules(const Index& index, const Plan& plan) {
    if (!index.python) {
        return {};
    }
    std::map<const Package*, path::Set> by_package;
    path::Set all;
    for (const PlannedFile& file : plan.files) {
        if (const std::string module = module_in_file(*index.python, file); !module.empty()) {
            by_package[file.package].insert(module);
            all.insert(module);
        }
    }
    Strings chosen;
    for (const Package& package : index.packages) {
        if (!package.requested) {
            continue;
        }
        Strings modules = outermost_modules(by_package[&package]);
        // One with no modules may stand for another that has them, as conda's matplotlib does.
        Strings namesakes = modules.empty() ? outermost_modules(all) : modules;
        std::erase_if(namesakes, [&](const std::string& module) { return !is_named_after(module, package); });
        modules.resize(std::min(modules.size(), most_modules_tried));
        for (const auto& module : namesakes.empty() ? modules : namesakes) {
            add_unique(chosen, module);
        }
    }
    return chosen;
}

Strings requested_commands(const Index& index, const Plan& plan) {
    if (!index.python) {
        return {};
    }
    Strings commands;
    for (const Package& package : index.packages) {
        const std::string name = normal_name(package.name);
        const PlannedFile* program = plan.find(index.target.layout().program(name));
        const bool is_its_own = program != nullptr && program->package == &package;
        if (package.requested && is_its_own &&
            has_top_level_module(index, plan, replace_all(name, "-", "_"))) {
            commands.push_back(name);
        }
    }
    return commands;
}

bool has_top_level_module(const Index& index, const Plan& plan, std::string_view module) {
    if (!index.python) {
        return false;
    }
    const std::string stem = path::join(index.python->site_packages, module);
    return has(plan.folders, stem) || plan.find(stem + ".py") != nullptr;
}

ServerExtras extras_for(const Index& index, const Plan& plan, const std::optional<Inventory>& server) {
    ServerExtras extras{.pythons = base_pythons_of(index, plan)};
    if (!server) {
        return extras;
    }
    const RuntimeNeeds needs = needs_of(index, plan);
    for (const auto& [name, library] : needs.libraries) {
        if (server->has_library(name) && !libraries::is_driver(name) && !is_on_every_server(name)) {
            extras.libraries.push_back(name);
        }
    }
    return extras;
}

Inventory inventory_of(const Index& index, const Plan& plan) {
    Inventory inventory;
    for (const PlannedFile& file : plan.files) {
        const std::string name(path::name(file.path));
        if (path::parent(file.path) == index.target.layout().programs) {
            inventory.programs.push_back(name);
        } else if (name.ends_with(".so") || contains(name, ".so.")) {
            inventory.libraries.push_back(name);
        }
    }
    std::ranges::sort(inventory.libraries);
    return inventory;
}

} // namespace envpack
