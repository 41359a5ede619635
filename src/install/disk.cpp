#include "install/disk.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "platform/platform.hpp"

#include <algorithm>
#include <unordered_map>

namespace envpack {
namespace {

// The bounds for the unit in which a file takes up space. Larger blocks are shared among files.
constexpr uint64_t smallest_disk_block = 512;
constexpr uint64_t largest_disk_block = 4 * kib;

struct DiskNeeds {
    uint64_t bytes = 0;
    uint64_t inodes = 0;
};

DiskNeeds disk_needs(const Plan& plan, uint64_t block_size, const SharingOf& sharing_of) {
    const uint64_t block = std::clamp(block_size, smallest_disk_block, largest_disk_block);
    DiskNeeds needs{.inodes = plan.folders.size()};
    for (const PlannedFile& file : plan.files) {
        const Sharing sharing = sharing_of(file);
        if (sharing != Sharing::link) {
            ++needs.inodes;
        }
        if (sharing == Sharing::none) {
            const uint64_t blocks = (file.entry->size + block - 1) / block;
            needs.bytes +=
                std::min(blocks * block, UINT64_MAX - needs.bytes); // absurd sizes must not wrap around
        }
    }
    return needs;
}

bool has_elf_files(const Plan& plan) {
    return std::ranges::any_of(plan.files,
                               [](const PlannedFile& file) { return file.entry->binary != nullptr; });
}

/// Null if the plan has no links.
const PlannedFile* first_link(const Plan& plan) {
    for (const PlannedFile& file : plan.files) {
        if (file.entry->type == FileType::link) {
            return &file;
        }
    }
    return nullptr;
}

/// Two paths that differ only in letter case.
struct CaseClash {
    std::string_view first;
    std::string_view second;
};

std::optional<CaseClash> find_case_clash(const Plan& plan) {
    std::vector<std::string_view> paths(plan.folders.begin(), plan.folders.end());
    for (const PlannedFile& file : plan.files) {
        paths.push_back(file.path);
    }
    std::unordered_map<std::string, std::string_view> by_lower_case;
    for (const std::string_view path : paths) {
        const auto [earlier, is_new] = by_lower_case.emplace(lower(path), path);
        if (!is_new) {
            return CaseClash{.first = earlier->second, .second = path};
        }
    }
    return std::nullopt;
}

} // namespace

std::string nearest_existing_folder(std::string folder) {
    while (!fs::exists(folder)) {
        folder = std::string(path::parent(folder));
    }
    return folder;
}

Findings check_disk(const Plan& plan, const std::string& root, const SharingOf& sharing_of) {
    const std::string folder = nearest_existing_folder(root);
    const std::optional<fs::Space> space = fs::space(folder);
    if (!space) {
        return {};
    }
    Findings findings;
    const auto [bytes, inodes] = disk_needs(plan, space->block_size, sharing_of);
    if (space->bytes && bytes > *space->bytes) {
        findings.push_back({
            .rule = Rule::disk_space,
            .severity = Severity::refusal,
            .message = fmt::format("it needs {}, and {} has {} free", human_size(bytes), folder,
                                   human_size(*space->bytes)),
            .hint = "free some space, or choose another disk",
        });
    }
    if (space->inodes && inodes > *space->inodes) {
        findings.push_back({
            .rule = Rule::disk_inodes,
            .severity = Severity::refusal,
            .message = fmt::format("it needs {} inodes, and {} has {} free", inodes, folder, *space->inodes),
            .hint = "remove some files, or choose another disk",
        });
    }
    if (!space->runs_programs && has_elf_files(plan)) {
        findings.push_back({
            .rule = Rule::disk_noexec,
            .severity = Severity::refusal,
            .message = fmt::format("{} is mounted noexec, so no program runs from it", folder),
            .hint = "choose another disk",
        });
    }
    return findings;
}

Findings try_file_system(const Plan& plan, const std::string& folder) {
    if (native_platform().is_windows()) { // its plans have neither links nor names that differ only in case
        return {};
    }
    // One name tests both: it is made as a link if that works, and is then looked for in lower case.
    const std::string trial = path::join(folder, "Trial");
    const bool has_links = fs::try_link(trial, ".");
    if (!has_links) {
        fs::make_folder(trial);
    }
    const bool ignores_case = fs::exists(path::join(folder, "trial"));
    fs::remove_tree(trial);

    Findings findings;
    if (!has_links) {
        if (const PlannedFile* link = first_link(plan)) {
            findings.push_back({
                .rule = Rule::disk_links,
                .severity = Severity::refusal,
                .message = fmt::format("the file system has no symbolic links, and {} is one", link->path),
                .hint = "choose a disk with a Linux file system",
            });
        }
    }
    if (ignores_case) {
        if (const auto clash = find_case_clash(plan)) {
            findings.push_back({
                .rule = Rule::disk_case,
                .severity = Severity::refusal,
                .message =
                    fmt::format("the file system ignores letter case, and the bundle has both {} and {}",
                                clash->first, clash->second),
                .hint = fmt::format("choose another disk, or build again with those under `exclude`, as in "
                                    "exclude: [{}/terminfo]",
                                    native_layout().data),
            });
        }
    }
    return findings;
}

} // namespace envpack
