#include "compose/delta.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "prefix/state.hpp"

#include <algorithm>
#include <numeric>

namespace envpack {
namespace {

DeltaBase base_from(const Bundle& bundle, Workers& workers) {
    if (!bundle.index().delta) {
        return {bundle.index(), bundle.index_digest(),
                fmt::format("{} ({})", bundle.index().name, short_id(bundle.id())),
                bundle.read_tables(workers)};
    }
    const std::string frame = bundle.content(bundle.member(target_member));
    const std::string text = index_text(frame);
    DeltaBase base{decode_index(text), sha256(text),
                   fmt::format("{} ({})", bundle.index().name, short_id(sha256(frame)))};
    for (const Package& package : base.index.packages) {
        for (const LayerUse& layer : package.layers) {
            if (const Member* table = bundle.find_member(table_member(layer.id))) {
                base.tables[layer.id] =
                    std::make_shared<const FileTable>(decode_table(bundle.content(*table), UINT64_MAX));
            }
        }
    }
    return base;
}

/// The hashes of the files that an install of the base has.
std::set<std::string_view> contents_of(const DeltaBase& base, const Tables& also) {
    std::set<std::string_view> hashes;
    for (const Package& package : base.index.packages) {
        for (const LayerUse& layer : package.layers) {
            const Tables& holder = base.tables.contains(layer.id) ? base.tables : also;
            if (const auto table = holder.find(layer.id); table != holder.end()) {
                for (const FileEntry& entry : *table->second) {
                    if (entry.type == FileType::file && !layer.placement.omit.contains(entry.path)) {
                        hashes.insert(entry.sha256.view());
                    }
                }
            }
        }
    }
    return hashes;
}

void add_new_files(Draft& delta, const Draft& draft, const DeltaBase& base, const LayerStore& store,
                   Workers& workers) {
    const Tables tables = draft.tables();
    std::set<std::string_view> present = contents_of(base, tables);
    std::map<std::string, std::vector<const FileEntry*>> wanted;
    const Plan plan = draft.plan();
    for (const PlannedFile& file : plan.files) {
        if (file.entry->type == FileType::file && file.entry->size > 0 &&
            present.insert(file.entry->sha256.view()).second) {
            wanted[file.layer->id].push_back(file.entry);
        }
    }
    const std::vector<std::pair<std::string, std::vector<const FileEntry*>>> parts(wanted.begin(),
                                                                                   wanted.end());
    std::vector<LayerPtr> layers(parts.size());
    workers.for_each(parts.size(), [&](size_t i) {
        const LayerPtr& whole = draft.layers.at(parts[i].first);
        const auto size = [](uint64_t sum, const FileEntry* entry) { return sum + entry->size; };
        const uint64_t needed =
            std::accumulate(parts[i].second.begin(), parts[i].second.end(), uint64_t{0}, size);
        layers[i] = needed > whole->size / 10 * 9 ? whole : store.subset(*whole, parts[i].second);
    });
    Package package{PackageKind::generated, "new-files"};
    for (const LayerPtr& layer : layers) {
        delta.add_layer(package, layer);
    }
    delta.index.packages.push_back(std::move(package));
}

} // namespace

DeltaBase read_base(const std::string& path, Workers& workers) {
    const std::string file = fs::is_folder(path) ? path::join(path, head_file) : path;
    const std::string start = fs::exists(file) ? File::open(file).slice(0, 4) : "";
    if (start.starts_with('{')) {
        const std::string text = read_file(file);
        try {
            const Index index = decode_index(text);
            if (index.delta) {
                throw Error(Exit::usage, "it is a delta's", "give the delta itself");
            }
            return {index, sha256(text),
                    fmt::format("{} (whose envpack.json has the SHA-256 {})", index.name,
                                short_id(sha256(text)))};
        } catch (const Error& error) {
            throw error.during("use " + file + " as the base");
        }
    }
    return base_from(Bundle(std::make_unique<BundleFiles>(file), file), workers); // the head is enough
}

WrittenBundle write_delta(const Draft& draft, const LayerPtr& offline, const DeltaBase& base,
                          const LayerStore& store, const File& output, Workers& workers) {
    const std::vector<MemberContent> full = draft.contents(offline);
    const std::string frame = index_frame_of(draft.index, full);
    const Index target = decode_index(index_text(frame));
    Draft delta{{.name = target.name,
                 .built_by = target.built_by,
                 .target = target.target,
                 .installer = target.installer}};
    delta.index.delta = {base.label, base.index_digest.hex(), sha256(frame).hex(),
                         package_changes(base.index, target)};
    add_new_files(delta, draft, base, store, workers);

    const LayerPtr index =
        store.get("bare " + sha256(frame).hex(), [&](LayerWriter& writer) { writer.write_bare(frame); });
    std::vector<MemberContent> contents{index->bare_content(target_member, Executable::no)};
    for (size_t i = 0; i < draft.layers.size(); ++i) { // the tables come first
        const auto same = [&](const Member& member) {
            return member.name == full[i].name && member.frames == target.members[i].frames;
        };
        if (std::none_of(base.index.members.begin(), base.index.members.end(), same)) {
            contents.push_back(full[i]);
        }
    }
    for (MemberContent& content :
         delta.contents(base.index.installer == target.installer ? nullptr : offline)) {
        contents.push_back(std::move(content));
    }
    return write_bundle(output, delta.index, contents, workers);
}

} // namespace envpack
