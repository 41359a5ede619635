#include "prefix/installation.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "bundle/damage.hpp"

#include <algorithm>

namespace envpack {
namespace {

Bundle head_at(const std::string& root, const PrefixState& state) {
    const std::string file = path::join(root, head_file);
    if (fs::exists(file)) {
        if (Bundle head(std::make_unique<File>(File::open(file)), file); head.id() == state.bundle_id) {
            return head;
        }
    }
    throw LocatedDamage(Error(
        Exit::damaged,
        fmt::format("cannot use the environment {}: its {} is missing, or another bundle's", root, head_file),
        "install the bundle again"));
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
    for (const auto& entry : state.derived) {
        all.push_back(entry.first);
    }
    for (const auto& entry : state.scripted) {
        all.push_back(entry.first);
    }
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

bool Installation::is_pristine(const PlannedFile& file, const Patcher::Write& write) const {
    const Patcher patcher(file.entry->patches, state.prefix);
    const fs::Status status = fs::status(*this / file.path);
    Sha256 hash;
    return status.kind == fs::Kind::file && status.size == patcher.patched_size(file.entry->size) &&
           patcher.revert(File::open(*this / file.path),
                          [&](uint64_t offset, std::string_view bytes) {
                              hash.update(bytes);
                              write(offset, bytes);
                          }) &&
           hash.finish() == file.entry->sha256;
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

Condition Installation::exact_condition(const std::string& path) const {
    const fs::Status status = fs::status(*this / path);
    const PlannedFile* file = plan.find(path);
    bool same = false;
    if (const auto scripted = state.scripted.find(path); scripted != state.scripted.end()) {
        same = fingerprint(*this / path) == scripted->second;
    } else if (const auto derived = state.derived.find(path); derived != state.derived.end()) {
        same = fingerprint(*this / path) == derived->second.hex();
    } else if (file == nullptr) {
        return Condition::foreign;
    } else if (file->entry->type == FileType::link) {
        same = status.kind == fs::Kind::link && fs::read_link(*this / path) == file->target();
    } else { // some file systems show every file as executable
        same = (status.executable || !file->entry->executable) &&
               is_pristine(*file, [](uint64_t, std::string_view) {});
    }
    return same                              ? Condition::intact
           : status.kind == fs::Kind::absent ? Condition::missing
                                             : Condition::changed;
}

Condition Installation::condition(const std::string& path) const {
    const Condition found = exact_condition(path);
    const PlannedFile* source = found == Condition::changed || found == Condition::missing
                                    ? plan.find(source_of_bytecode(path))
                                    : nullptr;
    if (source == nullptr) {
        return found;
    }
    return found == Condition::missing || fs::status(*this / source->path).mtime != source->entry->mtime
               ? Condition::intact
               : found;
}

Strings files_below(const std::string& root) {
    Strings files = fs::list_files(root);
    std::erase_if(files, [](const auto& path) { return path::within(path, state_folder); });
    return files;
}

Differences compare_with_disk(const Installation& installation, Workers& workers) {
    const Strings paths = installation.paths();
    std::vector<Condition> conditions(paths.size());
    {
        report::Progress progress("Verifying " + installation.root, installation.plan.total_size());
        workers.for_each(paths.size(), [&](size_t i) {
            conditions[i] = installation.condition(paths[i]);
            const PlannedFile* file = installation.plan.find(paths[i]);
            progress.add(file == nullptr ? 0 : static_cast<int64_t>(file->entry->size));
        });
    }
    Differences differences;
    for (size_t i = 0; i < paths.size(); ++i) {
        if (conditions[i] != Condition::intact) {
            (conditions[i] == Condition::missing ? differences.missing : differences.changed)
                .push_back(paths[i]);
        }
    }
    for (auto& path : files_below(installation.root)) {
        if (!installation.knows(path) && path::name(path::parent(path)) != "__pycache__") {
            differences.added.push_back(std::move(path));
        }
    }
    return differences;
}

} // namespace envpack
