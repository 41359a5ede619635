#include "compose/clobbers.hpp"

#include "base/path.hpp"
#include "base/report.hpp"

#include <algorithm>

namespace envpack {
namespace {

struct Claim {
    std::string path;
    const Package* package;
    LayerUse* use;
    const FileEntry* entry;

    const std::string& target() const {
        const auto changed = use->placement.links.find(entry->path);
        return changed == use->placement.links.end() ? entry->target : changed->second;
    }
    void withdraw() const { use->placement.omit.insert(entry->path); }
};

/// In the order of installing.
std::vector<Claim> claims_of(Draft& draft) {
    std::vector<Claim> claims;
    for (Package& package : draft.index.packages) {
        for (LayerUse& use : package.layers) {
            for (const FileEntry& entry : draft.layer(use).table) {
                if (!use.placement.omit.contains(entry.path)) {
                    claims.push_back({use.placement.place(entry.path), &package, &use, &entry});
                }
            }
        }
    }
    return claims;
}

void follow_linked_folders(std::vector<Claim>& claims) {
    std::map<std::string, std::string, std::less<>> links;
    for (const Claim& claim : claims) {
        if (const auto reached = claim.entry->type == FileType::link
                                     ? path::follow(claim.path, claim.target())
                                     : std::nullopt) {
            links[claim.path] = *reached;
        }
    }
    for (Claim& claim : claims) {
        std::string moved = claim.path;
        int hops = 0;
        for (std::string_view folder = path::parent(moved); !folder.empty() && hops < 40;) {
            if (const auto link = links.find(folder); link != links.end()) {
                moved = path::join(link->second, moved.substr(folder.size() + 1));
                folder = moved;
                ++hops;
            }
            folder = path::parent(folder);
        }
        if (hops > 0 && hops < 40) {
            claim.path = claim.use->placement.moves[claim.entry->path] = moved;
        }
    }
}

bool is_same(const Claim& a, const Claim& b) {
    return a.entry->type == b.entry->type && a.entry->sha256 == b.entry->sha256 && a.target() == b.target();
}

void withdraw_orphaned_bytecode(const Draft& draft, const std::vector<Claim>& claims) {
    for (const Claim& claim : claims) {
        const std::string source = source_of_bytecode(claim.entry->path);
        const FileEntry* entry = source.empty() ? nullptr : find_entry(draft.layer(*claim.use).table, source);
        // A patched source is compiled on the target.
        if (entry != nullptr && (claim.use->placement.omit.contains(source) || !entry->patches.empty())) {
            claim.withdraw();
        }
    }
}

} // namespace

void settle_clobbers(Draft& draft) {
    std::vector<Claim> claims = claims_of(draft);
    follow_linked_folders(claims);
    std::stable_sort(claims.begin(), claims.end(),
                     [](const Claim& a, const Claim& b) { return a.path < b.path; });
    std::map<std::pair<std::string, std::string>, Strings> lost; // by loser and winner
    for (auto claim = claims.begin(); claim != claims.end(); ++claim) {
        const auto from = [&](const std::string& path) {
            return std::partition_point(claim, claims.end(),
                                        [&](const Claim& other) { return other.path < path; });
        };
        const auto last =
            claim + 1 != claims.end() && claim[1].path == claim->path ? from(claim->path + '\0') - 1 : claim;
        const auto below = from(claim->path + "/");
        const bool is_folder = below != claims.end() && path::within(below->path, claim->path);
        const bool ours = is_reserved_path(claim->path, draft.index.target.layout()) || claim->path.empty() ||
                          (claim->entry->type != FileType::folder &&
                           path::within(draft.index.target.layout().library_links, claim->path));
        if (ours) {
            claim->withdraw();
            report::detail(fmt::format("{} of {} is left out: envpack writes that itself", claim->path,
                                       claim->package->label()));
        } else if (last != claim || (is_folder && claim->entry->type != FileType::folder)) {
            claim->withdraw();
            const Claim& winner = last != claim ? *last : *below;
            if (!is_same(*claim, winner) && winner.package != claim->package &&
                !claim->path.ends_with(".pyc")) {
                lost[{claim->package->label(), winner.package->label()}].push_back(claim->path);
            }
        }
    }
    withdraw_orphaned_bytecode(draft, claims);
    for (const auto& [owners, paths] : lost) {
        report::warn(fmt::format("{} and {} have different files at {}: {}; those of {} are kept",
                                 owners.first, owners.second, counted(paths.size(), "path"), join_some(paths),
                                 owners.second),
                     "keep only one of the two, or `exclude` those paths");
    }
}

} // namespace envpack
