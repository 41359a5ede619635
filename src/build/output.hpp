#pragma once

#include "build/draft.hpp"

namespace envpack {

struct OutputOptions {
    std::string file; ///< absolute
};

/// Refuses at once a place that could not be written at the end, or that holds something else.
void check_output(const OutputOptions& options);

/// Writes the bundle, with the envpack-offline that stands beside this program. It appears whole or not at
/// all.
WrittenBundle write_output(const Draft& draft, const OutputOptions& options, const LayerStore& store,
                           Workers& workers);

} // namespace envpack
