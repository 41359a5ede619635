#pragma once

#include "platform/platform.hpp"

/// The programs of a platform that come with envpack. `scripts/targets` makes those of the other platforms.
namespace envpack {

/// Nothing if this envpack lacks it.
std::optional<std::string> find_target_file(const Platform& platform, std::string_view name);
std::string require_target_file(const Platform& platform, std::string_view name);

/// The path of the installer that the platform's bundles carry.
std::string require_offline_program(const Platform& platform);

} // namespace envpack
