#include "manifest/channel.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// People copy the address of the page that they were looking at.
std::string without_subdir(std::string_view text) {
    const std::string_view trimmed = text.substr(0, text.find_last_not_of('/') + 1);
    const bool ends_in_subdir = contains(trimmed, "/") && is_conda_subdir(path::name(trimmed));
    return std::string(ends_in_subdir ? path::parent(trimmed) : trimmed);
}

bool is_channel_folder(const std::string& folder) {
    const auto holds = [&](const Platform& platform) {
        return fs::is_folder(path::join(folder, platform.subdir));
    };
    return fs::is_folder(path::join(folder, "noarch")) || std::ranges::any_of(platforms(), holds);
}

/// A name such as "conda-forge", as opposed to a URL or a folder.
bool is_bare_name(const std::string& text, const std::string& folder) {
    const bool looks_like_location = contains(text, ":") || text.find_first_of("./~$") == 0;
    return !looks_like_location && !is_channel_folder(path::join(folder, text));
}

/// The two channels that everybody has may be written in any letter case.
std::string normal_channel_name(const std::string& name) {
    return has({"conda-forge", "defaults"}, lower(name)) ? lower(name) : name;
}

/// Adds it at the end if the list lacks it.
MirrorList& channel_named(std::vector<MirrorList>& channels, const std::string& name) {
    const auto found = std::ranges::find(channels, name, &MirrorList::name);
    if (found != channels.end()) {
        return *found;
    }
    return channels.emplace_back(MirrorList{.name = name});
}

} // namespace

std::string channel_name(std::string_view location) {
    const std::string plain = without_subdir(before(url::redacted(location), "?"));
    const std::string_view parent = path::parent(plain);
    if (path::name(parent) == "label") { // "nvidia/label/main" is not "main"
        const std::string_view owner = path::name(path::parent(parent));
        return fmt::format("{}/label/{}", owner, path::name(plain));
    }
    return url::file_name(plain);
}

std::string add_channel(std::vector<MirrorList>& channels, std::string_view text, const std::string& folder) {
    const std::string plain = without_subdir(text);
    if (is_bare_name(plain, folder)) {
        return channel_named(channels, normal_channel_name(plain)).name;
    }
    const std::string location = url::locate(plain, folder);
    std::string name = normal_channel_name(channel_name(location));
    const auto has_location = [&](const MirrorList& channel) { return has(channel.mirrors, location); };
    if (url::is_remote(location)) {
        add_unique(channel_named(channels, name).mirrors, location);
    } else if (std::ranges::none_of(channels, has_location)) { // two folders of one name may differ
        channels.push_back({.name = name, .mirrors = {location}});
    }
    return name;
}

MatchSpec parse_conda_package(std::string_view text, const std::string& origin, Manifest& manifest) {
    MatchSpec spec = parse_match_spec(text, origin);
    if (!spec.channel.empty()) {
        spec.channel = add_channel(manifest.channels, spec.channel, manifest.folder());
    }
    return spec;
}

} // namespace envpack
