#pragma once

#include "base/json.hpp"
#include "export/blob.hpp"

namespace envpack {

/// The container image that an environment is put on.
struct BaseImage {
    Json config = Json::object();
    std::vector<Blob> layers = {};
    std::string glibc = {};  ///< the newest version that it has symbols for; empty if it has no glibc
    Strings in_the_way = {}; ///< some of its files and links in the prefix, or in place of a folder above it
    Strings programs = {};   ///< the names in its bin folders
};

/// Reads the linux/amd64 image in an OCI archive or the output of `docker save`, and checks its hashes. The
/// layers' files are put in `folder`.
BaseImage read_base_image(const std::string& archive, const std::string& prefix, const std::string& folder,
                          Workers& workers);

} // namespace envpack
