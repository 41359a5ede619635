#pragma once

#include "init/starter_options.hpp"

namespace envpack {

struct Starter {
    std::string summary; ///< "PyTorch 2.5.1 on CUDA 12.4"
    std::string text;
};

/// A commented manifest with the newest known versions that suit the server; with no server, those that suit
/// the most. Fails with `Exit::unsuited` if none do.
Starter starter_manifest(const StarterOptions& options);

} // namespace envpack
