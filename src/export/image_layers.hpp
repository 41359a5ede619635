#pragma once

#include "bundle/plan.hpp"
#include "export/blob.hpp"

namespace envpack {

struct ImageLayer {
    std::string title;
    Blob blob;
};

/// Turns the install of `plan` at `root` into layers that put it at `prefix`: one for each big package, and
/// a last one for the rest. A package's layer depends on nothing else, so registries store it once. The
/// layers' files are put in `folder`.
std::vector<ImageLayer> make_image_layers(const Plan& plan, const std::string& root,
                                          const std::string& prefix, const std::string& folder,
                                          Workers& workers);

} // namespace envpack
