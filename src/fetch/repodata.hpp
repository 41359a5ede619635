#pragma once

#include "fetch/http.hpp"

namespace envpack {

/// Brings a conda channel's indexes from the first of `mirrors` that has them, and makes `folder` a
/// local channel of them. Offline, the cached copies serve. Returns the mirror that was used.
std::string fetch_channel(const std::string& name, const Strings& mirrors, const std::string& platform,
                          const std::string& folder, Http& http, const Cache& cache);

} // namespace envpack
