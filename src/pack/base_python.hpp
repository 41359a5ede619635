#pragma once

#include "pack/external_files.hpp"

namespace envpack {

/// The Python that a virtualenv was made from.
struct BasePython {
    std::string program; ///< with its links resolved
    std::string prefix;
    /// The files that make the virtualenv a Python of its own. None if it is the system's, which cannot be
    /// moved.
    PackedFiles files;
};

/// Nothing unless `root` is a virtualenv. `site_packages` is relative to it.
std::optional<BasePython> find_base_python(const std::string& root, const std::string& site_packages);

} // namespace envpack
