#pragma once

#include "compose/delta.hpp"

namespace envpack {

struct OutputOptions {
    std::string file; ///< absolute
    const Platform* platform = &native_platform();
    bool self_extracting = false;
    uint64_t part_size = 0;
    uint64_t max_frame = 0;             ///< see `split_long_frames`; 0 for no limit
    std::optional<DeltaBase> base = {}; ///< makes it a delta
};

struct WrittenOutput {
    Digest id;
    uint64_t size = 0;
    Strings files;
    Strings changes = {}; ///< against the base
};

/// Returns the files of a bundle that can be installed.
using BundleSource = std::function<Strings()>;
/// Sees a finished bundle before it gets its name, and throws to refuse it. For a delta, it sees the full
/// bundle that the delta stands for.
using Approval = std::function<void(const Draft&, const BundleSource&)>;

/// Refuses at once a place that could not be written at the end, or that holds an input or something
/// else. It also removes what killed builds left there.
void check_output(const OutputOptions& options);

/// Writes the bundle, with its platform's installer. It appears whole or not at
/// all.
WrittenOutput write_output(Draft draft, const OutputOptions& options, const LayerStore& store,
                           Workers& workers, const Approval& approve);

} // namespace envpack
