#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// In a list of channels, stands for all that the user's configuration lists.
constexpr std::string_view configured_channels = "<configured>";

/// The last name in a channel's URL or path.
std::string channel_name(std::string_view location);

/// Adds a name, a URL or a folder, and returns the channel's name. URLs that end in one name are mirrors
/// of one channel, which keeps the place of the first.
std::string add_channel(std::vector<MirrorList>& channels, std::string_view text, const std::string& folder);

} // namespace envpack
