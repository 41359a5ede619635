#include "install/disk.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"

#include <algorithm>
#include <unordered_map>

namespace envpack {
namespace {

/// Two of the plan's paths that differ only in letter case, if there are any.
std::optional<std::string> case_twins(const Plan& plan) {
    std::unordered_map<std::string, const std::string*> seen;
    std::optional<std::string> twins;
    const auto add = [&](const std::string& path) {
        if (const auto [other, added] = seen.emplace(lower(path), &path); !added && !twins) {
            twins = fmt::format("{} and {}", *other->second, path);
        }
    };
    std::for_each(plan.folders.begin(), plan.folders.end(), add);
    std::for_each(plan.files.begin(), plan.files.end(), [&](const PlannedFile& file) { add(file.path); });
    return twins;
}

} // namespace

Findings check_disk(const Plan& plan, const std::string& root) {
    std::string folder = root;
    while (!fs::exists(folder)) {
        folder = std::string(path::parent(folder));
    }
    const std::optional<fs::Space> space = fs::space(folder);
    if (!space) {
        return {};
    }
    const uint64_t block =
        std::clamp<uint64_t>(space->block_size, 512, 4 * kib); // larger blocks are shared among files
    const uint64_t entries = plan.files.size() + plan.folders.size();
    uint64_t needed = 0;
    for (const PlannedFile& file : plan.files) {
        needed += std::min((file.entry->size + block - 1) / block * block, UINT64_MAX - needed);
    }
    Findings findings;
    if (space->bytes && needed > *space->bytes) {
        findings.push_back({Rule::disk_space, Severity::refusal,
                            fmt::format("it needs {}, and {} has {} free", human_size(needed), folder,
                                        human_size(*space->bytes)),
                            "free some space, or choose another disk"});
    }
    if (space->inodes && entries > *space->inodes) {
        findings.push_back(
            {Rule::disk_inodes, Severity::refusal,
             fmt::format("it needs {} inodes, and {} has {} free", entries, folder, *space->inodes),
             "remove some files, or choose another disk"});
    }
    if (!space->runs_programs && std::any_of(plan.files.begin(), plan.files.end(),
                                             [](const auto& file) { return file.entry->elf != nullptr; })) {
        findings.push_back({Rule::disk_noexec, Severity::refusal,
                            fmt::format("{} is mounted noexec, so no program runs from it", folder),
                            "choose another disk"});
    }
    return findings;
}

Findings try_file_system(const Plan& plan, const std::string& folder) {
    Findings findings;
    const std::string trial = path::join(folder, "Trial");
    const auto link = std::find_if(plan.files.begin(), plan.files.end(),
                                   [](const auto& file) { return file.entry->type == FileType::link; });
    if (!fs::try_link(trial, ".")) {
        if (link != plan.files.end()) {
            findings.push_back(
                {Rule::disk_links, Severity::refusal,
                 fmt::format("the file system has no symbolic links, and {} is one", link->path),
                 "choose a disk with a Linux file system"});
        }
        fs::make_folder(trial);
    }
    if (const auto twins = fs::exists(path::join(folder, "trial")) ? case_twins(plan) : std::nullopt) {
        findings.push_back(
            {Rule::disk_case, Severity::refusal,
             fmt::format("the file system ignores letter case, and the bundle has both {}", *twins),
             "choose another disk, or build again with those under `exclude`, as in exclude: "
             "[share/terminfo]"});
    }
    fs::remove_tree(trial);
    return findings;
}

} // namespace envpack
