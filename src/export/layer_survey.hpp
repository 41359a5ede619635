#pragma once

#include "platform/platform.hpp"

namespace envpack {

/// What the files of a container image, or of one of its layers, mean for an environment that is put on it.
struct FileSurvey {
    std::string glibc = {};  ///< the newest version that it has symbols for; empty if it has no glibc
    Strings in_the_way = {}; ///< some of its files and links in the prefix, or in place of a folder above it
    Strings programs = {};   ///< the names in its bin folders

    /// Takes in the survey of a layer that lies above those so far.
    void add_layer(const FileSurvey& upper);
};

/// Reads the layer in `file`, for an environment that will be at `prefix`.
FileSurvey survey_layer(const std::string& file, const std::string& prefix, const Platform& platform);

} // namespace envpack
