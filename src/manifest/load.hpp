#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// From the command line; they beat the file.
struct ManifestOverrides {
    std::string python;
    std::string target_host;
    std::string platform;
    std::string as_of;
    Strings groups; ///< these two are added to the file's
    Strings extras;
    std::string environment;
};

/// Reads a manifest, an environment.yml, a requirements file, or another tool's project or lock.
Manifest load_manifest(const std::string& file, const ManifestOverrides& overrides = {});

} // namespace envpack
