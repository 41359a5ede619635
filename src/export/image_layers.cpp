#include "export/image_layers.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/tar.hpp"
#include "prefix/prefix_lock.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr uint64_t big_package = 32 * mib;
constexpr size_t max_own_layers = 40; // Docker runs no image with more than 125, the base's included
constexpr int64_t fixed_time = 1;

struct Group {
    std::string title;
    Strings files = {};
    Strings folders = {}; ///< beside those that hold the files
};

std::vector<const Package*> big_packages(const Plan& plan) {
    std::map<const Package*, uint64_t> sizes = plan.package_sizes();
    std::vector<const Package*> big;
    for (const auto& [package, size] : sizes) {
        if (size >= big_package) {
            big.push_back(package);
        }
    }
    std::stable_sort(big.begin(), big.end(),
                     [&](const auto* a, const auto* b) { return sizes[a] > sizes[b]; });
    big.resize(std::min(big.size(), max_own_layers));
    return big;
}

std::vector<Group> group_files(const Plan& plan, const std::string& root) {
    const std::vector<const Package*> big = big_packages(plan);
    std::vector<Group> groups;
    for (const Package* package : big) {
        groups.push_back({package->label()});
    }
    groups.push_back({"the other packages, and the records", {}, plan.folders});
    for (auto& path : fs::list_files(root)) {
        const PlannedFile* file = plan.find(path);
        const auto own = file == nullptr ? big.end() : std::find(big.begin(), big.end(), file->package);
        if (path != lock_file) {
            groups[static_cast<size_t>(own - big.begin())].files.push_back(std::move(path));
        }
    }
    return groups;
}

/// The folders above the prefix are left out, so that they stay as the base image has them.
Blob write_layer(const Group& group, const Plan& plan, const std::string& root, const std::string& prefix,
                 LayerBlobWriter output, report::Progress& progress) {
    const auto in_image = [&](const std::string& path) { return path::join(prefix, path).substr(1); };
    path::Set folders{""};
    for (const auto& folder : group.folders) {
        path::add_with_parents(folders, folder);
    }
    for (const auto& path : group.files) {
        path::add_with_parents(folders, path::parent(path));
    }
    for (const auto& folder : folders) {
        output.append(tar::encode({in_image(folder) + "/", 0, tar::Type::folder, true, fixed_time}));
    }
    for (const auto& path : group.files) {
        const std::string source = path::join(root, path);
        const fs::Status status = fs::status(source);
        if (status.kind == fs::Kind::link) {
            output.append(
                tar::encode({in_image(path), 0, tar::Type::link, true, fixed_time, fs::read_link(source)}));
            continue;
        }
        const PlannedFile* planned = plan.find(path);
        output.append(tar::encode({in_image(path), status.size, tar::Type::file,
                                   planned != nullptr ? planned->entry->executable : path == installer_file(),
                                   planned != nullptr ? planned->entry->mtime : fixed_time}));
        const File file = File::open(source);
        const Chunks next = file.chunks();
        for (auto chunk = next(); !chunk.empty(); chunk = next()) {
            output.append(chunk);
            progress.add(planned != nullptr ? static_cast<int64_t>(chunk.size()) : 0);
        }
        output.append(tar::padding(status.size));
    }
    output.append(tar::end_of_archive());
    return output.finish();
}

} // namespace

std::vector<ImageLayer> make_image_layers(const Plan& plan, const std::string& root,
                                          const std::string& prefix, const std::string& folder,
                                          Workers& workers) {
    const std::vector<Group> groups = group_files(plan, root);
    std::vector<ImageLayer> layers(groups.size());
    report::Progress progress("Compressing " + counted(groups.size(), "layer"), plan.total_size());
    workers.for_each(groups.size(), [&](size_t i) {
        const std::string file = path::join(folder, fmt::format("layer-{}", i));
        layers[i] = {groups[i].title, write_layer(groups[i], plan, root, prefix, {file, workers}, progress)};
    });
    return layers;
}

} // namespace envpack
