#pragma once

#include "resolve/sources.hpp"

namespace envpack {

/// Resolves the manifest's conda packages for its target with micromamba, keeping as many of `preferred`
/// as still fit. micromamba sees only local copies of the channels' indexes.
std::vector<CondaPin> solve_conda(const Manifest& manifest, Sources& sources, const Cache& cache,
                                  const std::vector<CondaPin>& preferred);

} // namespace envpack
