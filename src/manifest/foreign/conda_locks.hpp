#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

/// The locks that have conda packages, and so their own Python.
namespace envpack {

/// pixi.lock, in the versions 4 to 7 of its format.
ForeignLock read_pixi_lock(const Yaml& root, const ProjectSource& source, const Platform& platform);

/// conda-lock.yml (CEP 37). Its categories are selected as groups, or as extras.
ForeignLock read_conda_lock(const Yaml& root, const ProjectSource& source, const Platform& platform);

bool is_explicit_list(std::string_view text);
/// A list of packages' URLs that has the line @EXPLICIT (CEP 23).
ForeignLock read_explicit_list(const std::string& text, const ProjectSource& source,
                               const Platform& platform);

} // namespace envpack
