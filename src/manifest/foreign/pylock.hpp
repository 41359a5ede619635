#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

/// pylock.toml (PEP 751). uv answers in it too.
namespace envpack {

/// Relative paths start at `folder`.
ForeignLock read_pylock(const Yaml& root, const std::string& folder, const ProjectSource& source,
                        const Platform& platform);

/// Refuses a target for which none of a lock's `list` of markers holds, unless the list is empty.
void require_environment(const Yaml& list, const MarkerEnvironment& environment);

/// All the packages, whatever their markers, of a solution for one target.
std::vector<Candidate> pylock_candidates(const Yaml& root, const std::string& folder);

} // namespace envpack
