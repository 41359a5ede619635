#include "bundle/plan.hpp"

#include "base/path.hpp"
#include "platform/windows_names.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t max_path_size_shown = 200;

std::string complaint_about(std::string_view path, std::string_view cause) {
    return fmt::format("its path '{}' {}", escape_bytes(path.substr(0, max_path_size_shown)), cause);
}

[[noreturn]] void refuse_path(std::string_view path, std::string_view cause) {
    throw BrokenRule(complaint_about(path, cause));
}

/// The file or link at `path`, or else the nearest one at a path above it.
const PlannedFile* find_at_or_above(const Plan& plan, std::string_view path) {
    while (!path.empty()) {
        if (const PlannedFile* file = plan.find(path)) {
            return file;
        }
        if (path == "/") {
            break;
        }
        path = path::parent(path);
    }
    return nullptr;
}

void check_link_target(const PlannedFile& file) {
    if (file.entry->type == FileType::link && file.target().size() > max_link_target_size) {
        refuse_path(file.path, fmt::format("is a link whose target is past the limit of {} bytes",
                                           max_link_target_size));
    }
}

/// A `PlannedFile` in a form that can be sorted.
struct PlacedFile {
    const std::string* path = nullptr;
    const FileEntry* entry = nullptr;
    const Package* package = nullptr;
    const LayerUse* layer = nullptr;
};

/// What the layers so far put in the prefix.
struct Placements {
    std::vector<PlacedFile> files;
    std::deque<std::string> paths;
    path::Set folders;
};

void place_layer(const Package& package, const LayerUse& layer, const FileTable& table, const Layout& layout,
                 Placements& placed) {
    for (const FileEntry& entry : table) {
        if (layer.placement.omit.contains(entry.path)) {
            continue;
        }
        std::string path = layer.placement.place(entry.path);
        if (!path::is_safe(path) || is_reserved_path(path, layout)) {
            refuse_path(path, "is outside the prefix, or one of envpack's own");
        }
        check_path_size(path);
        if (placed.files.size() + placed.folders.size() > max_planned_entries) {
            refuse_path(path, fmt::format("is past the limit of {} entries in all", max_planned_entries));
        }
        if (entry.type == FileType::folder) {
            path::add_with_parents(placed.folders, path);
            continue;
        }
        path::add_with_parents(placed.folders, path::parent(path));
        const std::string& kept =
            path == entry.path ? entry.path : placed.paths.emplace_back(std::move(path));
        placed.files.push_back({.path = &kept, .entry = &entry, .package = &package, .layer = &layer});
    }
}

/// The plan's files must be sorted.
void refuse_clashes(const Plan& plan, const path::Set& folders) {
    const auto twice = std::adjacent_find(plan.files.begin(), plan.files.end(),
                                          [](const auto& a, const auto& b) { return a.path == b.path; });
    if (twice != plan.files.end()) {
        refuse_path(twice->path, "is written twice");
    }
    for (const std::string& folder : folders) {
        if (plan.find(folder) != nullptr) {
            refuse_path(folder, "is a file or a link, yet has paths below it");
        }
    }
}

/// The longest prefix that the file fits in on Windows. Bytecode sets no limit.
size_t longest_prefix_for(const PlannedFile& file) {
    if (is_in_pycache(file.path)) {
        return longest_windows_path;
    }
    return longest_windows_path - std::min(windows_length(file.path) + 1, longest_windows_path);
}

/// Why Windows cannot have the file in any prefix, whatever its name. Empty if it can.
std::string objection_to_file(const PlannedFile& file) {
    if (file.entry->type == FileType::link) {
        return "is a symbolic link, which only an administrator can make on Windows";
    }
    if (longest_prefix_for(file) < std::string_view("C:/e").size()) {
        return fmt::format("is past Windows' limit of {} characters, in any prefix", longest_windows_path);
    }
    return {};
}

/// At most one for each path, and none for those below a folder whose name is forbidden.
Strings complaints_of_windows(const Plan& plan, const Layout& layout) {
    Strings complaints;
    std::map<std::string, std::string_view> spellings{{path::folded(conda_meta_folder), conda_meta_folder}};
    const auto add = [&](std::string_view path, std::string objection) {
        const auto [earlier, is_new] = spellings.emplace(path::folded(path), path);
        if (std::string to_name = windows_objection_to(path); !to_name.empty()) {
            objection = std::move(to_name);
        } else if (!is_new) {
            objection =
                fmt::format("is the same as '{}' on Windows, which ignores letter case", earlier->second);
        }
        if (!objection.empty() && windows_objection_to(path::parent(path)).empty()) {
            complaints.push_back(complaint_about(path, objection));
        }
    };
    for (const auto& script : layout.activation_scripts) {
        add(script, "");
    }
    for (const auto& folder : plan.folders) {
        add(folder, "");
    }
    for (const PlannedFile& file : plan.files) {
        add(file.path, objection_to_file(file));
    }
    return complaints;
}

void refuse_what_windows_cannot_have(const Plan& plan, const Layout& layout) {
    constexpr size_t complaints_shown = 10;
    Strings complaints = complaints_of_windows(plan, layout);
    if (complaints.size() > complaints_shown) {
        const size_t rest = complaints.size() - complaints_shown;
        complaints.resize(complaints_shown);
        complaints.push_back(fmt::format("there are {} more like these", rest));
    }
    if (!complaints.empty()) {
        throw BrokenRule(join(complaints, ",\n  and "));
    }
}

} // namespace

WindowsRoom room_on_windows(const Plan& plan) {
    WindowsRoom room{.longest_prefix = longest_windows_path};
    for (const PlannedFile& file : plan.files) {
        const size_t left = longest_prefix_for(file);
        if (left < room.longest_prefix) {
            room = {.longest_prefix = left, .deepest = &file};
        }
    }
    return room;
}

const std::string& PlannedFile::target() const {
    const auto changed = layer->placement.links.find(entry->path);
    return changed == layer->placement.links.end() ? *entry->target : changed->second;
}

const PlannedFile* Plan::find(std::string_view path) const {
    const auto found =
        std::partition_point(files.begin(), files.end(), [&](const auto& file) { return file.path < path; });
    return found != files.end() && found->path == path ? &*found : nullptr;
}

const PlannedFile* Plan::resolve(std::string_view path) const {
    std::optional<std::string> current(path);
    for (int hops = 0; current && hops < max_link_hops; ++hops) {
        const PlannedFile* file = find_at_or_above(*this, *current);
        if (file == nullptr) {
            return nullptr;
        }
        const std::string rest = current->substr(file->path.size());
        if (file->entry->type == FileType::file) {
            return rest.empty() ? file : nullptr;
        }
        current = path::follow(file->path, file->target() + rest);
    }
    return nullptr;
}

uint64_t Plan::total_size() const {
    uint64_t total = 0;
    for (const PlannedFile& file : files) {
        total += file.entry->size;
    }
    return total;
}

std::map<const Package*, uint64_t> Plan::package_sizes() const {
    std::map<const Package*, uint64_t> sizes;
    for (const PlannedFile& file : files) {
        sizes[file.package] += file.entry->size;
    }
    return sizes;
}

Strings Plan::private_paths() const {
    Strings paths;
    for (const PlannedFile& file : files) {
        if (file.entry->is_private) {
            paths.push_back(file.path);
        }
    }
    return paths;
}

bool is_within_path_limits(std::string_view path) {
    if (path.size() > max_path_size) {
        return false;
    }
    for (; path.size() > max_name_size; path = after(path, "/")) {
        if (before(path, "/").size() > max_name_size) {
            return false;
        }
    }
    return true;
}

void check_path_size(std::string_view path) {
    if (!is_within_path_limits(path)) {
        refuse_path(path, fmt::format("is past the limit of {} bytes in a path, or of {} in a name",
                                      max_path_size, max_name_size));
    }
}

bool is_reserved_path(std::string_view path, const Layout& layout) {
    const auto holds_it = [&](std::string_view own) { return path::within(path, own); };
    return holds_it(state_folder) || holds_it(conda_meta_folder) ||
           std::ranges::any_of(layout.activation_scripts, holds_it);
}

Plan make_plan(const Index& index, const Tables& tables) {
    const Layout& layout = index.target.layout();
    Placements placed{.folders = {layout.programs, std::string(state_folder)}};
    path::add_with_parents(placed.folders, layout.is_windows ? layout.libraries : layout.library_links);
    size_t entry_count = 0;
    for (const auto& [id, table] : tables) {
        entry_count += table->size();
    }
    placed.files.reserve(entry_count);
    for (const Package& package : index.packages) {
        for (const LayerUse& layer : package.layers) {
            place_layer(package, layer, *tables.at(layer.id), layout, placed);
        }
    }
    std::sort(placed.files.begin(), placed.files.end(),
              [](const PlacedFile& a, const PlacedFile& b) { return *a.path < *b.path; });

    Plan plan{.folders = {placed.folders.begin(), placed.folders.end()},
              .tables = tables,
              .placed_paths = std::make_shared<std::deque<std::string>>(std::move(placed.paths))};
    plan.files.reserve(placed.files.size());
    for (const PlacedFile& file : placed.files) {
        plan.files.push_back(
            {.path = *file.path, .entry = file.entry, .package = file.package, .layer = file.layer});
        check_link_target(plan.files.back());
    }
    refuse_clashes(plan, placed.folders);
    if (layout.is_windows) {
        refuse_what_windows_cannot_have(plan, layout);
    }
    return plan;
}

bool has_content(const PlannedFile& file) {
    return file.entry->type == FileType::file && file.entry->size != 0;
}

Plan read_plan(const Bundle& bundle, Workers& workers) {
    return make_plan(bundle.index(), bundle.read_tables(workers));
}

} // namespace envpack
