#include "prefix/installation.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/damage.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The prefix's copy of the head of the bundle that `state` names.
Bundle head_at(const std::string& root, const PrefixState& state) {
    const std::string file = path::join(root, head_file);
    if (fs::exists(file)) {
        Bundle head(std::make_unique<File>(File::open(file)), file);
        if (head.id() == state.bundle_id) {
            return head;
        }
    }
    throw LocatedDamage(Error(
        Exit::damaged,
        fmt::format("cannot use the environment {}: its {} is missing, or another bundle's", root, head_file),
        "install the bundle again"));
}

std::vector<Condition> conditions_of(const Installation& installation, const Strings& paths,
                                     Workers& workers) {
    std::vector<Condition> conditions(paths.size());
    report::Progress progress("Verifying " + installation.root, installation.plan.total_size());
    workers.for_each(paths.size(), [&](size_t i) {
        conditions[i] = installation.condition(paths[i]);
        const PlannedFile* file = installation.plan.find(paths[i]);
        const uint64_t size = file != nullptr ? file->entry->size : 0;
        progress.add(static_cast<int64_t>(size));
    });
    return conditions;
}

} // namespace

Installation::Installation(std::string folder, Workers& workers)
    : root(std::move(folder)), state(finished_state(root)), head(head_at(root, state)),
      plan(read_plan(head, workers)) {}

std::string Installation::operator/(std::string_view path) const {
    return path::join(root, path);
}

bool Installation::knows(const std::string& path) const {
    return plan.find(path) != nullptr || state.derived.contains(path) || state.scripted.contains(path);
}

Strings Installation::paths() const {
    Strings all;
    for (const PlannedFile& file : plan.files) {
        all.push_back(file.path);
    }
    for (const auto& [path, digest] : state.derived) {
        all.push_back(path);
    }
    for (const auto& [path, fingerprint] : state.scripted) {
        all.push_back(path);
    }
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

bool Installation::is_pristine(const PlannedFile& file, const Patcher::Write& write) const {
    const Patcher patcher(file.entry->patches, state.prefix);
    const std::string location = *this / file.path;
    const fs::Status status = fs::status(location);
    if (status.kind != fs::Kind::file || status.size != patcher.patched_size(file.entry->size)) {
        return false;
    }
    Sha256 hash;
    const bool has_its_patches =
        patcher.revert(File::open(location), [&](uint64_t offset, std::string_view bytes) {
            hash.update(bytes);
            write(offset, bytes);
        });
    return has_its_patches && hash.finish() == file.entry->sha256;
}

bool Installation::copy(const PlannedFile& file, const FileEntry& entry, const std::string& prefix,
                        const File& to) const {
    const Patcher patcher(entry.patches, prefix);
    to.truncate(0);
    return is_pristine(file, [&](uint64_t offset, std::string_view bytes) {
        patcher.apply(offset, bytes,
                      [&](uint64_t at, std::string_view patched) { to.write_at(at, patched); });
    });
}

bool Installation::is_as_planned(const PlannedFile& file, const fs::Status& status) const {
    if (file.entry->type == FileType::link) {
        return status.kind == fs::Kind::link && fs::read_link(*this / file.path) == file.target();
    }
    // Only a lost permission counts, since some file systems show every file as executable.
    if (file.entry->executable && !status.executable) {
        return false;
    }
    return is_pristine(file, [](uint64_t, std::string_view) {});
}

Condition Installation::exact_condition(const std::string& path) const {
    const std::string location = *this / path;
    const fs::Status status = fs::status(location);
    const auto scripted = state.scripted.find(path);
    const auto derived = state.derived.find(path);
    const PlannedFile* planned = plan.find(path);
    bool is_same = false;
    if (scripted != state.scripted.end()) {
        is_same = Fingerprint::of_path(location) == scripted->second;
    } else if (derived != state.derived.end()) {
        is_same = Fingerprint::of_path(location) == Fingerprint::of_content(derived->second);
    } else if (planned != nullptr) {
        is_same = is_as_planned(*planned, status);
    } else {
        return Condition::foreign;
    }
    if (is_same) {
        return Condition::intact;
    }
    return status.kind == fs::Kind::absent ? Condition::missing : Condition::changed;
}

Condition Installation::condition(const std::string& path) const {
    const Condition found = exact_condition(path);
    if (found == Condition::intact || found == Condition::foreign) {
        return found;
    }
    const PlannedFile* source = plan.find(source_of_bytecode(path));
    if (source == nullptr) { // it is not bytecode
        return found;
    }
    if (found == Condition::missing) {
        return Condition::intact;
    }
    const bool source_has_new_time = fs::status(*this / source->path).mtime != source->entry->mtime;
    return source_has_new_time ? Condition::intact : Condition::changed;
}

Strings files_below(const std::string& root) {
    Strings files = fs::list_files(root);
    std::erase_if(files, [](const auto& path) { return path::within(path, state_folder); });
    return files;
}

Differences compare_with_disk(const Installation& installation, Workers& workers) {
    const Strings paths = installation.paths();
    const std::vector<Condition> conditions = conditions_of(installation, paths, workers);
    Differences differences;
    for (size_t i = 0; i < paths.size(); ++i) {
        if (conditions[i] == Condition::missing) {
            differences.missing.push_back(paths[i]);
        } else if (conditions[i] != Condition::intact) {
            differences.changed.push_back(paths[i]);
        }
    }
    for (auto& path : files_below(installation.root)) {
        if (!installation.knows(path) && !is_in_pycache(path)) {
            differences.added.push_back(std::move(path));
        }
    }
    return differences;
}

} // namespace envpack
