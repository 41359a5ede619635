#include "bundle/plan.hpp"

#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t max_path_size = 2048;
constexpr size_t max_planned = 4'000'000;

[[noreturn]] void refuse(std::string_view path, std::string_view cause) {
    throw Error(Exit::damaged, fmt::format("its path '{}' {}", escape_bytes(path), cause));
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
    for (int hops = 0; current && hops < 40; ++hops) {
        std::string_view reached = *current;
        const PlannedFile* file = nullptr;
        while (!reached.empty() && (file = find(reached)) == nullptr) {
            reached = reached == "/" ? std::string_view() : path::parent(reached);
        }
        if (file == nullptr || file->entry->type == FileType::file) {
            return reached == *current ? file : nullptr;
        }
        current = path::follow(file->path, file->target() + current->substr(reached.size()));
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
            for (const FileEntry& entry : *tables.at(layer.id)) {
                if (layer.placement.omit.contains(entry.path)) {
                    continue;
                }
                std::string path = layer.placement.place(entry.path);
                if (!path::is_safe(path) || is_reserved_path(path, layout)) {
                    refuse(path, "is outside the prefix, or one of envpack's own");
                }
                if (path.size() > max_path_size || plan.files.size() + folders.size() > max_planned) {
                    refuse(path.substr(0, 200),
                           fmt::format("is past the limit of {} bytes in a path, or of {} entries",
                                       max_path_size, max_planned));
                }
                if (entry.type == FileType::folder) {
                    path::add_with_parents(folders, path);
                } else {
                    path::add_with_parents(folders, path::parent(path));
                    plan.files.push_back({std::move(path), &entry, &package, &layer});
                }
            }
        }
    }
    std::sort(plan.files.begin(), plan.files.end(),
              [](const auto& a, const auto& b) { return a.path < b.path; });
    const auto twice = std::adjacent_find(plan.files.begin(), plan.files.end(),
                                          [](const auto& a, const auto& b) { return a.path == b.path; });
    if (twice != plan.files.end()) {
        refuse(twice->path, "is written twice");
    }
    for (const auto& folder : folders) {
        if (plan.find(folder) != nullptr) {
            refuse(folder, "is a file or a link, yet has paths below it");
        }
    }
    plan.folders.assign(folders.begin(), folders.end());
    return plan;
}

Plan read_plan(const Bundle& bundle, Workers& workers) {
    return make_plan(bundle.index(), bundle.read_tables(workers));
}

} // namespace envpack
