#pragma once

#include "base/json.hpp"
#include "export/blob.hpp"
#include "export/layer_survey.hpp"

namespace envpack {

/// The container image that an environment is put on.
struct BaseImage {
    Json config = Json::object();
    std::vector<Blob> layers = {};
    FileSurvey files = {};
};

/// Reads the platform's image in an OCI archive or the output of `docker save`, and checks its hashes. The
/// layers' files are put in `folder`. `prefix` is where the environment will be.
BaseImage read_base_image(const std::string& archive, const Platform& platform, const std::string& prefix,
                          const std::string& folder, Workers& workers);

} // namespace envpack
