#pragma once

#include "base/workers.hpp"
#include "bundle/index.hpp"

namespace envpack {

/// A package in an existing environment, and those of its files that are on the disk.
struct FoundPackage {
    Package package;
    Strings paths;
};

/// Shares out `paths`, the files of the conda environment or virtualenv at `root`, among the packages that
/// its records name; the last one has the rest. Records and bytecode are left out, since an install makes
/// them anew. Warns of packages whose files are no longer what their records say.
std::vector<FoundPackage> find_packages(const std::string& root, const Strings& paths, Workers& workers);

/// The paths in a wheel's RECORD, each with its SHA-256 in base64 or else with nothing.
std::vector<std::pair<std::string, std::string>> parse_record(std::string_view text);

/// The Python that `root` has. Nothing if it has none.
std::optional<Python> find_python(const std::string& root);

/// What `conda env config vars` has set.
Variables conda_variables(const std::string& root);

} // namespace envpack
