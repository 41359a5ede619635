#pragma once

#include "manifest/manifest.hpp"

namespace envpack {

/// From the command line; they beat the file.
struct ManifestOverrides {
    std::string python;
    std::string target_host;
};

/// Reads a manifest, an environment.yml or a requirements file.
Manifest load_manifest(const std::string& file, const ManifestOverrides& overrides = {});

} // namespace envpack
