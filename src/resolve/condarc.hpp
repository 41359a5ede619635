#pragma once

#include "base/json.hpp"

namespace envpack {

/// Whether settings that the user has not made get micromamba's own values.
enum class Defaults { without, with };

/// The settings in the user's .condarc files and variables, as micromamba reads them, with each URL as the
/// user wrote it. There are none without micromamba.
Json conda_settings(Defaults defaults);

} // namespace envpack
