#include "install/staging.hpp"

#include "base/path.hpp"

#include <algorithm>
#include <deque>

namespace envpack {
namespace {

void copy_from_prefix(const Installation& old, const std::vector<const PlannedFile*>& files,
                      const Destination& destination, Workers& workers) {
    std::multimap<std::string_view, const PlannedFile*> installed;
    for (const PlannedFile& file : old.plan.files) {
        installed.emplace(file.entry->sha256.view(), &file);
    }
    workers.for_each(files.size(), [&](size_t i) {
        const FileEntry& entry = *files[i]->entry;
        File output = File::create(path::join(destination.root, files[i]->path),
                                   entry.executable ? Executable::yes : Executable::no);
        const auto [first, last] = installed.equal_range(entry.sha256.view());
        if (entry.size > 0 && std::none_of(first, last, [&](const auto& one) {
                return old.copy(*one.second, entry, destination.prefix, output);
            })) {
            throw Error(
                Exit::failure,
                fmt::format("cannot update {}: the delta counts on {}, which was changed or removed here",
                            old.root, first == last ? files[i]->path : first->second->path),
                "update from the full bundle; nothing was changed");
        }
        output.set_mtime(entry.mtime);
        output.close();
    });
}

} // namespace

void stage_files(const Installation& old, const Bundle& bundle, const Plan& coming,
                 const Destination& destination, Workers& workers) {
    const Tables carried_tables = bundle.index().delta ? bundle.read_tables(workers) : Tables();
    std::map<std::string_view, std::pair<const FileEntry*, const LayerUse*>> carried;
    for (const Package& package : bundle.index().packages) {
        for (const LayerUse& layer : package.layers) {
            if (const auto table = carried_tables.find(layer.id); table != carried_tables.end()) {
                for (const FileEntry& entry : *table->second) {
                    carried[entry.sha256.view()] = {&entry, &layer};
                }
            }
        }
    }
    Plan unpacked;
    std::deque<FileEntry> entries;
    std::vector<const PlannedFile*> copied;
    path::Set folders{std::string(state_folder)};
    for (const PlannedFile& file : coming.files) {
        path::add_with_parents(folders, path::parent(file.path));
        if (!bundle.index().delta || file.entry->type != FileType::file) {
            unpacked.files.push_back(file);
        } else if (const auto found = carried.find(file.entry->sha256.view());
                   found != carried.end() && found->second.first->size == file.entry->size) {
            entries.emplace_back(*file.entry).offset = found->second.first->offset;
            unpacked.files.push_back({file.path, &entries.back(), file.package, found->second.second});
        } else {
            copied.push_back(&file);
        }
    }
    unpacked.folders.assign(folders.begin(), folders.end());
    unpack(bundle, unpacked, destination, workers);
    copy_from_prefix(old, copied, destination, workers);
}

} // namespace envpack
