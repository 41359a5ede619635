#pragma once

#include "audit/finding.hpp"
#include "bundle/reader.hpp"

namespace envpack {

struct ImageOptions {
    std::string prefix;
    std::string base;    ///< an image archive; none if empty
    std::string scratch; ///< a folder with room for the unpacked environment and its layers
    AllowedRules allowed;
};

struct Image {
    std::string tag;
    Digest digest;  ///< of its manifest
    Strings layers; ///< the titles of the environment's own layers
};

/// Writes an OCI archive, which `docker load` takes too, of the environment installed and active.
Image write_image(const Bundle& bundle, const ImageOptions& options, const File& output, Workers& workers);

} // namespace envpack
