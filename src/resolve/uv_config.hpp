#pragma once

#include "manifest/foreign/uv_settings.hpp"

namespace envpack {

/// What the user's UV_ variables and uv.toml files say. A project's own is looked for in `folder` and above.
UvIndexes users_uv_indexes(const std::string& folder);

/// The index that uv uses when it is told of none. Empty without uv.
std::string uv_default_index();

} // namespace envpack
