#include "patchers/prefix_scan.hpp"

#include "base/path.hpp"
#include "binary/elf.hpp"
#include "binary/pe.hpp"
#include "patchers/content_kind.hpp"
#include "patchers/entry_point.hpp"
#include "patchers/scan.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr size_t conda_placeholder_length = 255;
constexpr size_t least_padding = 32; // fewer NULs may be alignment, or other data

enum class Content { text, binary };

bool is_name_letter(char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return byte >= 0x80 || std::isalnum(byte) != 0 || contains("_.-+", letter);
}

/// The letters of names, and the slashes, that stand right before `offset`.
std::string path_letters_before(const ByteSource& file, uint64_t offset) {
    constexpr uint64_t max_length = 64;
    const uint64_t length = std::min(offset, max_length);
    std::string text = file.slice(offset - length, length);
    size_t start = text.size();
    while (start > 0 && (text[start - 1] == '/' || is_name_letter(text[start - 1]))) {
        --start;
    }
    text.erase(0, start);
    return text;
}

/// Whether the match at `offset` means the prefix, and is no piece of another path. "/opt/env" is not in
/// "/opt/env2", nor in "/mnt/opt/env"; it is in "-L/opt/env/lib" and "file:///opt/env".
bool stands_alone(const ByteSource& file, uint64_t offset, const std::string& prefix, Content content) {
    const std::string next = file.slice(offset + prefix.size(), 1);
    if (!next.empty() && is_name_letter(next[0])) {
        return false;
    }
    const std::string lead = path_letters_before(file, offset);
    const bool has_only_slashes = trim(lead, "/").empty();
    if (has_only_slashes) {
        return true;
    }
    if (contains(lead, '/') || lead == "..") {
        return false;
    }
    // One word comes right before it. That is an option, or unrelated bytes of a binary, or perhaps the start
    // of a relative path, which is unlikely to go on with all the names of a deep prefix.
    const bool is_option = lead.starts_with('-');
    const bool is_deep_prefix = count_occurrences(prefix, "/") > 1;
    return is_option || content == Content::binary || is_deep_prefix;
}

/// The NULs after a string in a binary, without the one that ends it.
struct Padding {
    size_t length = 0;       ///< at most `conda_length`
    size_t conda_length = 0; ///< what conda leaves when it puts this prefix in place of its placeholder

    bool is_room_for_prefix() const { return length == conda_length || length >= least_padding; }
};

Padding padding_after(const ByteSource& file, const Site& site, const std::string& prefix) {
    const size_t saved_by_each = conda_placeholder_length - std::min(conda_placeholder_length, prefix.size());
    const size_t conda_length = saved_by_each * count_occurrences(site.original, prefix);
    const std::string rest = file.slice(site.offset + site.original.size(), conda_length + 1);
    const size_t nuls = std::min(rest.find_first_not_of('\0'), rest.size());
    return {.length = nuls == 0 ? 0 : nuls - 1, .conda_length = conda_length};
}

/// conda's padding has just the expected length, and other data follows soon. A longer run of NULs is only an
/// empty part of the file.
bool is_padded_by_conda(const ByteSource& file, const Site& site, const Padding& padding) {
    if (padding.length != padding.conda_length) {
        return false;
    }
    const uint64_t end = site.offset + site.original.size() + padding.length;
    const std::string following = file.slice(end, least_padding);
    return following.find_first_not_of('\0') != std::string::npos;
}

/// A repair that makes the search path of the library at `path` relative to $ORIGIN. Nothing if it does not
/// fit.
std::optional<Site> relative_search_path(const Site& site, const std::string& path,
                                         const std::string& prefix) {
    const std::string origin = path::join(prefix, path::parent(path));
    Strings folders;
    for (const auto& folder : words(site.original, ":")) {
        if (path::within(folder, prefix)) {
            add_unique(folders, "$ORIGIN/" + path::relative(folder, origin));
        } else {
            add_unique(folders, folder);
        }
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

/// The site by which a string in a binary can be rewritten, if there is a safe way.
std::optional<Site> rewritable_site(const ByteSource& file, Site site, const ByteRange& search_path,
                                    const std::string& path, const std::string& prefix) {
    const Padding padding = padding_after(file, site, prefix);
    if (search_path.contains(site.offset) && !is_padded_by_conda(file, site, padding)) {
        if (auto relative = relative_search_path(site, path, prefix)) {
            return relative;
        }
    }
    if (!padding.is_room_for_prefix()) {
        return std::nullopt;
    }
    site.original.append(padding.length, '\0');
    return site;
}

PrefixMentions mentions_in_binary(const ByteSource& file, const std::string& path,
                                  const std::string& prefix) {
    PrefixMentions mentions{.patches = {.placeholder = prefix}};
    std::vector<Site> sites = scan_binary(file, prefix).sites;
    if (sites.empty()) {
        return mentions;
    }
    const ByteRange search_path = search_path_range(file);
    for (Site& site : sites) {
        if (site.width != 1) {
            mentions.has_more = true; // the room after a wide string is unknown
            continue;
        }
        if (!stands_alone(file, site.offset, prefix, Content::binary)) {
            continue;
        }
        std::optional<Site> rewritable = rewritable_site(file, std::move(site), search_path, path, prefix);
        if (rewritable) {
            mentions.patches.sites.push_back(std::move(*rewritable));
        } else {
            mentions.has_more = true;
        }
    }
    return mentions;
}

PrefixMentions mentions_in_text(const ByteSource& file, const std::string& path, const std::string& prefix) {
    Patches patches = scan_text(file, path, prefix);
    std::erase_if(patches.sites, [&](const Site& site) {
        return site.kind != SiteKind::shebang && !stands_alone(file, site.offset, prefix, Content::text);
    });
    return {.patches = std::move(patches)};
}

/// pip's launcher for Windows is a program, a `#!` line and a zip file, which does not mind where it starts.
std::optional<Site> launchers_interpreter(const ByteSource& file, const std::string& path,
                                          const std::string& prefix) {
    if (path::parent(path) != native_layout().programs) {
        return std::nullopt;
    }
    const uint64_t end = pe_program_size(file);
    if (end == 0) {
        return std::nullopt;
    }
    const std::string line(trim(before(file.slice(end, kib), "\n")));
    if (!line.starts_with("#!")) {
        return std::nullopt;
    }
    const std::string named = path::folded(trim(line.substr(2), "\""));
    for (const Interface kind : {Interface::console, Interface::graphical}) {
        if (named == path::folded(path::to_native(path::join(prefix, windows_python(kind))))) {
            return Site{.kind = SiteKind::fixed,
                        .offset = end,
                        .original = line,
                        .replacement = line_for_own_python(kind)};
        }
    }
    return std::nullopt;
}

PrefixMentions mentions_of(const ByteSource& file, const std::string& path, const std::string& prefix,
                           Declared declared) {
    if (native_platform().is_windows()) {
        if (const std::optional<Site> site = launchers_interpreter(file, path, prefix)) {
            return {.patches = {.placeholder = prefix, .sites = {*site}}};
        }
    }
    const bool is_binary =
        declared == Declared::binary || (declared != Declared::text && starts_as_binary(file));
    PrefixMentions mentions =
        is_binary ? mentions_in_binary(file, path, prefix) : mentions_in_text(file, path, prefix);
    if (mentions.patches.empty() || declared != Declared::nothing) {
        return mentions;
    }
    const bool may_be_patched = is_binary ? is_machine_code(file) : is_plain_text(file, mentions.patches);
    if (!may_be_patched) {
        return {.has_more = true};
    }
    return mentions;
}

} // namespace

PrefixMentions find_mentions(const ByteSource& file, const std::string& path, const Strings& prefixes,
                             Declared declared) {
    PrefixMentions all;
    for (const auto& prefix : prefixes) {
        PrefixMentions mentions = mentions_of(file, path, prefix, declared);
        if (mentions.has_more) {
            all.has_more = true;
        }
        if (mentions.patches.empty()) {
            continue;
        }
        if (all.patches.empty()) {
            all.patches = std::move(mentions.patches);
        } else {
            all.has_more = true; // a file's patches have only one placeholder
        }
    }
    return all;
}

std::optional<std::string> relative_target(const std::string& link, const std::string& target,
                                           const Strings& prefixes) {
    if (!target.starts_with('/')) {
        return std::nullopt;
    }
    const std::string destination = path::normal(target);
    for (const auto& prefix : prefixes) {
        if (path::within(destination, prefix)) {
            const std::string links_folder = path::normal(path::join(prefix, path::parent(link)));
            return path::relative(destination, links_folder);
        }
    }
    return std::nullopt;
}

} // namespace envpack
