#pragma once

#include "resolve/sources.hpp"

/// Indexes, as uv's settings describe them.
namespace envpack {

/// Whether the manifest has an `as_of`, and the first of these packages that the index has shows no dates.
bool lacks_upload_times(Sources& sources, const std::string& index, const Strings& packages);

/// `location` is as uv takes it. An index that `lacks_times` is exempt from `as_of`, which would leave out
/// all of it.
std::string index_table(const std::string& location, bool lacks_times);

/// For an extra index with one mirror. `needed` are the packages that the solve is known to need. uv can tie
/// only a project's own dependencies to an index, so one that is limited to some packages is shown to it as a
/// copy of just their pages, below `pages_folder`.
std::string extra_index_tables(Sources& sources, const MirrorList& index, const Strings& needed,
                               const std::string& pages_folder);

} // namespace envpack
