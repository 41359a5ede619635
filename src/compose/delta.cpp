#include "compose/delta.hpp"

#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/path.hpp"
#include "install/post_link.hpp"
#include "platform/platform.hpp"
#include "prefix/state.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Some of the files of one layer.
struct LayerSelection {
    LayerPtr layer;
    std::vector<const FileEntry*> entries;
};

std::string base_label(const std::string& name, const Digest& bundle_id) {
    return fmt::format("{} ({})", name, short_id(bundle_id));
}

DeltaBase base_from_full_bundle(const Bundle& bundle, Workers& workers) {
    return {.index = bundle.index(),
            .index_digest = bundle.index_digest(),
            .label = base_label(bundle.index().name, bundle.id()),
            .tables = bundle.read_tables(workers)};
}

/// The bundle that the delta gives, with only those file tables that the delta carries.
DeltaBase base_from_delta(const Bundle& delta) {
    const std::string frame = delta.content(delta.member(target_member));
    const std::string text = index_text(frame);
    DeltaBase base{.index = decode_index(text),
                   .index_digest = sha256(text),
                   .label = base_label(delta.index().name, sha256(frame))};
    for (const Package& package : base.index.packages) {
        for (const LayerUse& layer : package.layers) {
            if (const Member* member = delta.find_member(table_member(layer.id))) {
                FileTable table = decode_table(delta.content(*member), /*layer_size=*/UINT64_MAX);
                base.tables[layer.id] = std::make_shared<const FileTable>(std::move(table));
            }
        }
    }
    return base;
}

DeltaBase base_from_index_file(const std::string& file) {
    const std::string text = read_file(file);
    try {
        const Index index = decode_index(text);
        if (index.delta) {
            throw Error(Exit::usage, "it is a delta's", "give the delta itself");
        }
        const Digest digest = sha256(text);
        return {.index = index,
                .index_digest = digest,
                .label =
                    fmt::format("{} (whose envpack.json has the SHA-256 {})", index.name, short_id(digest))};
    } catch (const Error& error) {
        throw error.during("use " + file + " as the base");
    }
}

bool is_json_file(const std::string& file) {
    return fs::exists(file) && File::open(file).slice(0, 1) == "{";
}

/// Where the base lacks a layer's table, the new bundle has it if it shares that layer. Null if neither does.
const FileTable* find_base_table(const std::string& id, const DeltaBase& base, const Tables& new_tables) {
    const Tables& tables = base.tables.contains(id) ? base.tables : new_tables;
    const auto found = tables.find(id);
    return found == tables.end() ? nullptr : found->second.get();
}

/// The hashes of the files that an install of the base is known to have. They point into the tables.
std::set<std::string_view> installed_hashes(const DeltaBase& base, const Tables& new_tables) {
    std::set<std::string_view> hashes;
    for (const Package& package : base.index.packages) {
        for (const LayerUse& layer : package.layers) {
            const FileTable* table = find_base_table(layer.id, base, new_tables);
            if (table == nullptr) {
                continue;
            }
            for (const FileEntry& entry : *table) {
                if (entry.type == FileType::file && !layer.placement.omit.contains(entry.path)) {
                    hashes.insert(entry.sha256.view());
                }
            }
        }
    }
    return hashes;
}

/// The small files that a post-link script names. It may have rewritten them in an install of the base, and
/// then a new prefix cannot take them from there.
std::vector<const FileEntry*> files_named_by_scripts(const Draft& draft, const Plan& plan) {
    constexpr uint64_t largest_size = mib;
    path::Set named;
    for (const Package* package : packages_with_scripts(draft.index, plan)) {
        const PlannedFile& script = *plan.find(draft.index.target.layout().post_link_script(package->name));
        if (!has_content(script) || script.entry->size > largest_size) {
            continue;
        }
        draft.layer(*script.layer).read({script.entry}, [&](const FileEntry&, const Chunks& content) {
            named.merge(paths_in_script(read_all(content, largest_size, script.path)));
        });
    }
    std::vector<const FileEntry*> entries;
    for (const auto& path : named) {
        const PlannedFile* file = plan.find(path);
        if (file != nullptr && file->entry->binary == nullptr && file->entry->size <= largest_size) {
            entries.push_back(file->entry);
        }
    }
    return entries;
}

/// One file for each content that the base does not have. The result is sorted by layer id.
std::vector<LayerSelection> select_new_files(const Draft& draft, const DeltaBase& base) {
    std::set<std::string_view> known_hashes = installed_hashes(base, draft.tables());
    std::map<std::string, std::vector<const FileEntry*>> by_layer;
    const Plan plan = draft.plan();
    for (const FileEntry* entry : files_named_by_scripts(draft, plan)) {
        known_hashes.erase(entry->sha256.view());
    }
    for (const PlannedFile& file : plan.files) {
        if (!has_content(file)) {
            continue;
        }
        const bool is_new = known_hashes.insert(file.entry->sha256.view()).second;
        if (is_new) {
            by_layer[file.layer->id].push_back(file.entry);
        }
    }
    std::vector<LayerSelection> selections;
    for (auto& [id, entries] : by_layer) {
        selections.push_back({.layer = draft.layers.at(id), .entries = std::move(entries)});
    }
    return selections;
}

/// A layer with the selected files. If they are most of their layer, that is carried as it is.
LayerPtr layer_holding(const LayerSelection& selection, const LayerStore& store) {
    uint64_t selected_size = 0;
    for (const FileEntry* entry : selection.entries) {
        selected_size += entry->size;
    }
    const uint64_t nine_tenths = selection.layer->size / 10 * 9;
    if (selected_size > nine_tenths) {
        return selection.layer;
    }
    return store.subset(*selection.layer, selection.entries);
}

void add_new_files(Draft& delta, const Draft& draft, const DeltaBase& base, const LayerStore& store,
                   Workers& workers) {
    const std::vector<LayerSelection> selections = select_new_files(draft, base);
    std::vector<LayerPtr> layers(selections.size());
    workers.for_each(selections.size(), [&](size_t i) { layers[i] = layer_holding(selections[i], store); });

    Package package{.kind = PackageKind::generated, .name = "new-files"};
    for (const LayerPtr& layer : layers) {
        delta.add_layer(package, layer);
    }
    delta.index.packages.push_back(std::move(package));
}

/// Whether the index has a member with this name and these very frames.
bool has_member(const Index& index, const std::string& name, const std::vector<Frame>& frames) {
    return std::any_of(index.members.begin(), index.members.end(),
                       [&](const Member& member) { return member.name == name && member.frames == frames; });
}

} // namespace

DeltaBase read_base(const std::string& path, Workers& workers) {
    const std::string file = fs::is_folder(path) ? path::join(path, head_file) : path;
    inputs::note(fs::absolute(file), "its base");
    if (is_json_file(file)) {
        return base_from_index_file(file);
    }
    auto source = std::make_unique<BundleFiles>(file);
    const BundleFiles& files = *source;
    const Bundle bundle(std::move(source), file); // this needs only the bundle's head
    for (const auto& part : files.files(std::min(bundle.size(), max_parts * files.form().part_size))) {
        inputs::note(part, "its base");
    }
    if (bundle.index().delta) {
        return base_from_delta(bundle);
    }
    return base_from_full_bundle(bundle, workers);
}

void add_tables_from(const Bundle& bundle, DeltaBase& base, Workers& workers) {
    for (auto& [id, table] : bundle.read_tables(workers)) {
        const Member& member = bundle.member(table_member(id));
        if (has_member(base.index, member.name, member.frames)) {
            base.tables.try_emplace(id, std::move(table));
        }
    }
}

WrittenBundle write_delta(const Draft& draft, const LayerPtr& offline, const DeltaBase& base,
                          const LayerStore& store, const File& output, Workers& workers) {
    // The target is the full bundle that the delta stands for.
    const std::vector<MemberContent> target_contents = draft.contents(offline);
    const std::string target_frame = index_frame_of(draft.index, target_contents);
    const std::string target_id = sha256(target_frame).hex();
    const Index target = decode_index(index_text(target_frame));

    Draft delta{.index = {.name = target.name,
                          .built_by = target.built_by,
                          .target = target.target,
                          .installer = target.installer,
                          .has_private_files = target.has_private_files}};
    delta.index.delta = Delta{.base = base.label,
                              .base_index = base.index_digest.hex(),
                              .target_id = target_id,
                              .changes = package_changes(base.index, target)};
    add_new_files(delta, draft, base, store, workers);

    // The target's index comes first, then its tables that the base lacks, and then the delta's own members.
    const LayerPtr index_layer =
        store.get("bare " + target_id, [&](LayerWriter& writer) { writer.write_bare(target_frame); });
    std::vector<MemberContent> contents{index_layer->bare_content(target_member, Executable::no)};
    size_t number = 0; // the tables are a bundle's first members
    for (const auto& [id, layer] : draft.layers) {
        const MemberContent& table = target_contents[number];
        const std::vector<Frame>& frames_in_bundle = target.members[number].frames; // with its tar header
        if (!has_member(base.index, table.name, frames_in_bundle) || draft.modelled_on_base.contains(id)) {
            contents.push_back(table);
        }
        ++number;
    }
    const bool base_has_installer = base.index.installer == target.installer;
    const LayerPtr new_installer = base_has_installer ? nullptr : offline;
    for (MemberContent& content : delta.contents(new_installer)) {
        // A package of the target may have the name of the delta's own, and so the very same table.
        const auto is_the_same = [&](const MemberContent& other) { return other.name == content.name; };
        if (std::ranges::none_of(contents, is_the_same)) {
            contents.push_back(std::move(content));
        }
    }
    return write_bundle(output, delta.index, contents, workers);
}

} // namespace envpack
