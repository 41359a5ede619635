#pragma once

#include "base/text.hpp"

/// What envpack itself reads in the local copy of a channel's index.
namespace envpack {

/// Replaces the index with one that has nothing from after that day. A package counts from when the channel
/// indexed it (CEP 47), or else from when it was built. The oldest ones say neither, and stay.
void cut_repodata_at(const std::string& file, const std::string& day);

/// For each of `names`, the versions that the index has.
std::vector<Strings> versions_in_repodata(const std::string& file, const Strings& names);

} // namespace envpack
