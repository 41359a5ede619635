#pragma once

#include "resolve/sources.hpp"

namespace envpack {

/// A copy of one channel's indexes on this machine. micromamba knows no mirrors, so it is shown only these.
struct LocalChannel {
    std::string name;
    std::string alias;  ///< the name of the copy's folder, by which micromamba knows it
    std::string mirror; ///< the one that answered
    Strings groups;     ///< as in `Channel`
    Strings index_files;
};

struct LocalChannels {
    std::vector<LocalChannel> copies;
    bool complete = true; ///< false if an optional channel could not be read

    /// Both are null if there is none.
    const LocalChannel* find_by_name(std::string_view name) const;
    const LocalChannel* find_by_alias(std::string_view alias) const;
};

/// Copies each channel's indexes, for the manifest's target and `as_of`, to a folder below `folder`. An
/// optional channel that cannot be read is left out with a warning, as long as some other channel can be
/// read.
LocalChannels copy_channels(Sources& sources, const Cache& cache, const Manifest& manifest,
                            const std::string& folder);

} // namespace envpack
