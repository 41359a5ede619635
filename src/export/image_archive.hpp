#pragma once

#include "export/blob.hpp"

namespace envpack {

/// Writes an OCI layout as a tar, with the manifest.json that Docker reads too. Returns the image's digest.
Digest write_image_archive(const File& output, const std::string& tag, const std::string& config,
                           const std::vector<Blob>& layers);

} // namespace envpack
