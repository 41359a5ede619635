#include "install/stray_paths.hpp"

#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/kept_files.hpp"
#include "prefix/origin.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool is_in_programs(std::string_view path) {
    return path::parent(path) == native_layout().programs;
}

/// The prefix whose Python a script starts, or the target of an absolute link. Empty for anything else.
std::string absolute_path_in(const std::string& root, const std::string& path) {
    const std::string location = path::join(root, path);
    const fs::Kind kind = fs::status(location).kind;
    std::string found;
    if (kind == fs::Kind::link) {
        found = fs::read_link(location);
    } else if (kind == fs::Kind::file && is_in_programs(path) && fs::is_readable(location)) {
        found = prefix_in_shebang(location);
    }
    return path::is_absolute(found) ? path::normal(found) : "";
}

bool starts_foreign_python(const MovedEnvironment& environment, const std::string& path) {
    const bool is_own =
        environment.installation != nullptr && environment.installation->plan.find(path) != nullptr;
    const std::string location = path::join(environment.root, path);
    if (is_own || !is_in_programs(path) || fs::status(location).kind != fs::Kind::file) {
        return false;
    }
    const std::string prefix = absolute_path_in(environment.root, path);
    if (prefix.empty() || is_system_prefix(prefix) || has(environment.former_prefixes, prefix)) {
        return false;
    }
    return fs::intended_path(prefix) != fs::real_path(environment.root);
}

/// Whether it is a relative link that led to something outside the old prefix, and now leads elsewhere.
bool is_broken_by_move(const MovedEnvironment& environment, const std::string& path) {
    const std::string location = path::join(environment.root, path);
    if (fs::status(location).kind != fs::Kind::link) {
        return false;
    }
    const std::string target = fs::read_link(location);
    if (target.starts_with('/') || path::follow(path, target)) {
        return false;
    }
    const std::string old_folder = path::join(environment.former_prefixes.front(), path::parent(path));
    const bool is_repaired =
        relative_target(path, path::join(old_folder, target), environment.former_prefixes).has_value();
    return !is_repaired && !fs::exists(location);
}

void warn_of_variables(const Installation& installation, const Strings& former_prefixes) {
    for (const auto& [name, value] : installation.head.index().variables) {
        const PrefixMentions mentions = find_mentions(MemorySource(value), name, former_prefixes);
        if (!mentions.patches.empty()) {
            report::warn(
                fmt::format("the variable {} will still name {}", name, mentions.patches.placeholder),
                "in the manifest's `env`, write {prefix} for the prefix, and update to the new bundle");
        }
    }
}

} // namespace

Strings all_spellings(const std::string& root, const Strings& paths, const Strings& former) {
    Strings places; // with every link resolved
    for (const auto& prefix : former) {
        add_unique(places, fs::intended_path(prefix));
    }
    std::erase(places, fs::real_path(root)); // a link that was left at the old place keeps its paths working

    path::Set candidates;
    for (const auto& path : paths) {
        for (std::string part = absolute_path_in(root, path); part.size() > path::root_length(part);
             part = std::string(path::parent(part))) {
            candidates.insert(part);
        }
    }
    Strings spellings = former;
    for (const auto& place : places) {
        add_unique(spellings, place);
    }
    for (const auto& candidate : candidates) {
        if (has(places, fs::intended_path(candidate))) {
            add_unique(spellings, candidate);
        }
    }
    for (const auto& prefix : former) { // these differ only on Windows
        const std::string native = path::to_native(prefix);
        if (native != prefix) {
            append(spellings, {native, replace_all(native, "\\", "\\\\")});
            add_unique(spellings, lower(native)); // as Python's `normcase` writes it
        }
    }
    return spellings;
}

void warn_of_stray_paths(const MovedEnvironment& environment, const Strings& paths) {
    Strings scripts;
    Strings links;
    for (const auto& path : paths) {
        if (starts_foreign_python(environment, path)) {
            scripts.push_back(path);
        } else if (is_broken_by_move(environment, path)) {
            links.push_back(path);
        }
    }
    if (!scripts.empty()) {
        report::warn(fmt::format("{} will still start the Python of another environment:{}",
                                 counted(scripts.size(), "script"), listed_paths(scripts)),
                     "change the #! line, or install the package again with this environment's pip");
    }
    if (!links.empty()) {
        report::warn(fmt::format("{} out of the environment will lead nowhere from its new place:{}",
                                 counted(links.size(), "relative link"), listed_paths(links)),
                     "make each again, with an absolute target");
    }
    if (environment.installation != nullptr) {
        warn_of_variables(*environment.installation, environment.former_prefixes);
    }
}

} // namespace envpack
