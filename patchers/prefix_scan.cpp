#include "patchers/prefix_scan.hpp"

#include "base/path.hpp"
#include "binary/elf.hpp"
#include "patchers/scan.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr size_t conda_room = 255;
constexpr size_t least_padding = 32; // fewer NULs may be alignment, or other data

bool is_name_letter(char letter) {
    return static_cast<unsigned char>(letter) >= 0x80 ||
           std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           contains("_.-+", std::string_view(&letter, 1));
}

/// "/opt/env" is not in "/opt/env2", nor in "/mnt/opt/env"; it is in "-L/opt/env/lib" and "file:///opt/env".
bool stands_alone(const ByteSource& file, uint64_t offset, const std::string& prefix, bool binary) {
    const std::string next = file.slice(offset + prefix.size(), 1);
    std::string lead = file.slice(offset - std::min<uint64_t>(offset, 64), std::min<uint64_t>(offset, 64));
    lead.erase(lead.begin(), std::find_if(lead.rbegin(), lead.rend(), [](char c) {
                                 return c != '/' && !is_name_letter(c);
                             }).base());
    const bool distinctive = binary || std::count(prefix.begin(), prefix.end(), '/') > 1;
    return (next.empty() || !is_name_letter(next[0])) &&
           (trim(lead, "/").empty() ||
            (!contains(lead, "/") && (lead.starts_with('-') || (distinctive && lead != ".."))));
}

/// Nothing if it does not fit.
std::optional<Site> relative_search_path(const Site& site, const std::string& path,
                                         const std::string& prefix) {

    Strings folders;
    for (const auto& folder : words(site.original, ":")) {
        add_unique(folders, path::within(folder, prefix)
                                ? "$ORIGIN/" + path::relative(folder, path::join(prefix, path::parent(path)))
                                : folder);
    }
    std::string replacement = join(folders, ":");
    if (replacement.size() > site.original.size()) {
        return std::nullopt;
    }
    replacement.resize(site.original.size(), '\0');
    return Site{.kind = SiteKind::fixed,
                .offset = site.offset,
                .original = site.original,
                .replacement = replacement};
}

PrefixMentions in_binary(const ByteSource& file, const std::string& path, const std::string& prefix) {
    PrefixMentions mentions{{prefix, {}}};
    std::vector<Site> sites = scan_binary(file, prefix).sites;
    const auto [start, end] = sites.empty() ? std::pair<uint64_t, uint64_t>() : search_path_span(file);
    for (Site& site : sites) {
        if (site.width != 1 || !stands_alone(file, site.offset, prefix, true)) {
            mentions.has_more = mentions.has_more || site.width != 1;
            continue;
        }
        const size_t count =
            (site.original.size() - replace_all(site.original, prefix, "").size()) / prefix.size();
        const size_t most = (conda_room - std::min(conda_room, prefix.size())) * count;
        const std::string rest = file.slice(site.offset + site.original.size(), most + 1);
        const size_t padding = std::max<size_t>(std::min(rest.find_first_not_of('\0'), rest.size()), 1) -
                               1; // one ends the string
        const bool by_conda =
            padding == most && !trim(file.slice(site.offset + site.original.size() + most, least_padding),
                                     std::string_view("\0", 1))
                                    .empty();
        if (auto relative = by_conda || site.offset < start || site.offset >= end
                                ? std::nullopt
                                : relative_search_path(site, path, prefix)) {
            mentions.patches.sites.push_back(std::move(*relative));
        } else if (padding == most || padding >= least_padding) {
            site.original.append(padding, '\0');
            mentions.patches.sites.push_back(std::move(site));
        } else {
            mentions.has_more = true;
        }
    }
    return mentions;
}

} // namespace

PrefixMentions find_mentions(const ByteSource& file, const std::string& path, const Strings& prefixes) {
    const bool binary = file.slice(0, 8 * kib).find('\0') != std::string::npos;
    PrefixMentions all;
    for (const auto& prefix : prefixes) {
        PrefixMentions mentions =
            binary ? in_binary(file, path, prefix) : PrefixMentions{scan_text(file, path, prefix)};
        std::erase_if(mentions.patches.sites, [&](const Site& site) {
            return !binary && site.kind != SiteKind::shebang &&
                   !stands_alone(file, site.offset, prefix, false);
        });
        all.has_more =
            all.has_more || mentions.has_more || (!all.patches.empty() && !mentions.patches.empty());
        if (all.patches.empty() && !mentions.patches.empty()) {
            all.patches = std::move(mentions.patches);
        }
    }
    return all;
}

std::optional<std::string> relative_target(const std::string& link, const std::string& target,
                                           const Strings& prefixes) {
    for (const auto& prefix : prefixes) {
        if (target.starts_with('/') && path::within(path::normal(target), prefix)) {
            const std::string way =
                path::relative(path::normal(target), path::normal(path::join(prefix, path::parent(link))));
            return way.empty() ? "." : way;
        }
    }
    return std::nullopt;
}

} // namespace envpack
