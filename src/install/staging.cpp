#include "install/staging.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/kept_files.hpp"

#include <deque>
#include <map>

namespace envpack {
namespace {

/// Where a delta has some content.
struct DeltaFile {
    const FileEntry* entry = nullptr;
    const LayerUse* layer = nullptr;
};

/// The keys are the bytes of SHA-256 values.
using DeltaContents = std::map<std::string_view, DeltaFile>;

/// The result points into the index and the tables.
DeltaContents delta_contents(const Index& index, const Tables& tables) {
    DeltaContents contents;
    for (const Package& package : index.packages) {
        for (const LayerUse& layer : package.layers) {
            const auto table = tables.find(layer.id);
            if (table == tables.end()) {
                continue;
            }
            for (const FileEntry& entry : *table->second) {
                contents[entry.sha256.view()] = {.entry = &entry, .layer = &layer};
            }
        }
    }
    return contents;
}

void make_staged_folders(const Plan& coming, const std::string& root) {
    path::Set folders(coming.folders.begin(), coming.folders.end());
    folders.emplace(state_folder);
    for (const auto& folder : coming.folders) {
        path::add_with_parents(folders, path::parent(folder));
    }
    for (const PlannedFile& file : coming.files) {
        path::add_with_parents(folders, path::parent(file.path));
    }
    for (const auto& folder : folders) {
        const std::string location = path::join(root, folder);
        const bool is_new = fs::make_folder(location);
        if (!is_new && folder != state_folder) {
            throw system_error("create the folder", location, EEXIST);
        }
    }
}

/// Where the delta has the file's content. Null if it must come from a donor.
const DeltaFile* find_in_delta(const DeltaContents& contents, const PlannedFile& file) {
    const auto found = contents.find(file.entry->sha256.view());
    if (found == contents.end() || found->second.entry->size != file.entry->size) {
        return nullptr;
    }
    return &found->second;
}

/// Those of `files` that have content, which the delta does not hold.
Reuse::Files left_to_donors(const Reuse::Files& files, const DeltaContents& contents) {
    Reuse::Files left = files;
    std::erase_if(left, [&](const PlannedFile* file) {
        return !has_content(*file) || find_in_delta(contents, *file) != nullptr;
    });
    return left;
}

[[noreturn]] void refuse_lost_files(const Staging& staging, const Strings& lost) {
    const std::string cause =
        fmt::format("the delta counts on {}, which {} changed, removed or unreadable here:{}",
                    counted(lost.size(), "file"), lost.size() == 1 ? "is" : "are", listed_paths(lost));
    throw Error(Exit::failure, cause,
                "nothing was changed; use the full bundle, or add --reuse with a prefix that is intact")
        .during(staging.action);
}

/// Neither a donor nor the delta has `files`. Only bytecode that `verify` would not miss either may stay
/// away.
void settle_lost_files(const Staging& staging, const Reuse::Files& files) {
    path::Set lost;
    for (const PlannedFile* file : files) {
        const std::optional<DonorFile> source = staging.reuse.expected_source(*file);
        if (!source) {
            lost.insert(file->path);
        } else if (!is_renewed_bytecode(*source)) {
            const std::string name =
                staging.reuse.is_own(source->donor) ? source->file.path : source->location();
            lost.insert(is_scripts_work(*source) ? name + " (which a post-link script rewrote)" : name);
        }
    }
    if (!lost.empty()) {
        refuse_lost_files(staging, {lost.begin(), lost.end()});
    }
    if (!files.empty()) {
        report::warn(fmt::format("the delta counts on {} of bytecode that Python has written again, or that "
                                 "somebody has cleaned away, such as {}",
                                 counted(files.size(), "file"), files.front()->path),
                     "Python compiles them on import, each time if it may not write to the prefix");
    }
}

/// The bytes of the installer, if the delta leaves that to its base.
std::optional<std::string> installer_from_donors(const Staging& staging) {
    const std::optional<Digest> hash = Digest::from_hex(staging.bundle.index().installer);
    if (!hash || staging.bundle.find_member(staging.bundle.index().installer_member()) != nullptr) {
        return std::nullopt;
    }
    std::optional<std::string> bytes = staging.reuse.installer(*hash);
    if (!bytes) {
        refuse_lost_files(staging, {installer_file()});
    }
    return bytes;
}

void unpack_from_delta(const Staging& staging, const Reuse::Files& files, const Destination& destination,
                       Workers& workers) {
    const Tables tables = staging.bundle.read_tables(workers);
    const DeltaContents contents = delta_contents(staging.bundle.index(), tables);
    settle_lost_files(staging, left_to_donors(files, contents));
    if (destination.with_installer) {
        if (const auto installer = installer_from_donors(staging)) {
            write_file(path::join(destination.root, installer_file()), *installer, Executable::yes);
        }
    }

    // Each file is unpacked as the new bundle describes it, but from its place in the delta.
    std::deque<FileEntry> entries; // a deque does not move what is pointed at
    std::deque<PlannedFile> relocated;
    Reuse::Files to_unpack;
    for (const PlannedFile* file : files) {
        if (!has_content(*file)) {
            to_unpack.push_back(file);
        } else if (const DeltaFile* source = find_in_delta(contents, *file)) {
            FileEntry& entry = entries.emplace_back(*file->entry);
            entry.offset = source->entry->offset;
            relocated.push_back(
                {.path = file->path, .entry = &entry, .package = file->package, .layer = source->layer});
            to_unpack.push_back(&relocated.back());
        }
    }
    unpack(staging.bundle, to_unpack, destination, workers);
}

} // namespace

void stage_files(const Staging& staging, const Destination& destination, Workers& workers) {
    make_staged_folders(staging.coming, destination.root);
    const Reuse::Files rest = staging.reuse.take(staging.coming, destination, workers);
    if (staging.bundle.index().delta) {
        unpack_from_delta(staging, rest, destination, workers);
    } else {
        unpack(staging.bundle, rest, destination, workers);
    }
    staging.reuse.warn();
}

void try_staging(const Staging& staging, bool with_installer, Workers& workers) {
    if (!staging.bundle.index().delta) {
        return;
    }
    const Tables tables = staging.bundle.read_tables(workers);
    const DeltaContents contents = delta_contents(staging.bundle.index(), tables);
    Reuse::Files files;
    for (const PlannedFile& file : staging.coming.files) {
        files.push_back(&file);
    }
    settle_lost_files(staging, staging.reuse.lacking(left_to_donors(files, contents), workers));
    if (with_installer) {
        installer_from_donors(staging);
    }
}

} // namespace envpack
