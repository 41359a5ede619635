#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// In a list of channels, stands for all that the user's configuration lists.
constexpr std::string_view configured_channels = "<configured>";

/// Among a channel's mirrors, stands for those that the user has configured, but not for conda's defaults.
constexpr std::string_view users_own_mirrors = "<own>";

/// The last name in a channel's URL or path.
std::string channel_name(std::string_view location);

/// Adds a name, a URL or a folder, and returns the channel's name. URLs that end in one name are mirrors
/// of one channel, which keeps the place of the first.
std::string add_channel(std::vector<MirrorList>& channels, std::string_view text, const std::string& folder);

/// Reads a conda package's specification, and adds the channel that it may name to the manifest.
MatchSpec parse_conda_package(std::string_view text, const std::string& origin, Manifest& manifest);

} // namespace envpack
