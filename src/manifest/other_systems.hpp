#pragma once

#include "manifest/manifest.hpp"

/// People export an environment on a Windows or Mac desktop, to run it on a Linux server.
namespace envpack {

/// The packages that one file lists.
struct Export {
    std::string platform; ///< a conda subdir; empty if the file does not say
    std::vector<MatchSpec> conda;
    std::vector<Requirement> pip;
};

/// Adds them to the manifest. If `file` was written on another system, its own packages and all build strings
/// are left out, with a warning.
void add_export(Export listed, const std::string& file, Manifest& manifest);

/// Leaves out, with a warning, the packages that only another system has, unless a marker says so already.
void drop_other_systems_wheels(std::vector<Requirement>& requirements, const std::string& file,
                               const Target& target);

} // namespace envpack
