#include "bundle/plan.hpp"

#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t max_path_size = 2048;
constexpr size_t max_path_size_shown = 200;
constexpr size_t max_planned = 4'000'000;

[[noreturn]] void refuse_path(std::string_view path, std::string_view cause) {
    throw Error(Exit::damaged, fmt::format("its path '{}' {}", escape_bytes(path), cause));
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

/// Adds the layer's files and links to `plan`, and the folders that they need to `folders`.
void plan_layer(const Package& package, const LayerUse& layer, const Layout& layout, Plan& plan,
                path::Set& folders) {
    for (const FileEntry& entry : *plan.tables.at(layer.id)) {
        if (layer.placement.omit.contains(entry.path)) {
            continue;
        }
        std::string path = layer.placement.place(entry.path);
        if (!path::is_safe(path) || is_reserved_path(path, layout)) {
            refuse_path(path, "is outside the prefix, or one of envpack's own");
        }
        if (path.size() > max_path_size || plan.files.size() + folders.size() > max_planned) {
            refuse_path(path.substr(0, max_path_size_shown),
                        fmt::format("is past the limit of {} bytes in a path, or of {} entries",
                                    max_path_size, max_planned));
        }
        if (entry.type == FileType::folder) {
            path::add_with_parents(folders, path);
        } else {
            path::add_with_parents(folders, path::parent(path));
            plan.files.push_back(
                {.path = std::move(path), .entry = &entry, .package = &package, .layer = &layer});
        }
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

} // namespace

const std::string& PlannedFile::target() const {
    const auto changed = layer->placement.links.find(entry->path);
    return changed == layer->placement.links.end() ? entry->target : changed->second;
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

bool is_reserved_path(std::string_view path, const Layout& layout) {
    return path::within(path, state_folder) || path::within(path, conda_meta_folder) ||
           path::within(path, layout.sh_activation) || path::within(path, layout.fish_activation) ||
           path::within(path, layout.csh_activation);
}

Plan make_plan(const Index& index, const Tables& tables) {
    const Layout& layout = index.target.layout();
    Plan plan{.tables = tables};
    path::Set folders{layout.programs, layout.libraries, layout.library_links, std::string(state_folder)};
    for (const Package& package : index.packages) {
        for (const LayerUse& layer : package.layers) {
            plan_layer(package, layer, layout, plan, folders);
        }
    }
    std::sort(plan.files.begin(), plan.files.end(),
              [](const auto& a, const auto& b) { return a.path < b.path; });
    refuse_clashes(plan, folders);
    plan.folders.assign(folders.begin(), folders.end());
    return plan;
}

Plan read_plan(const Bundle& bundle, Workers& workers) {
    return make_plan(bundle.index(), bundle.read_tables(workers));
}

} // namespace envpack
