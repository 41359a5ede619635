#pragma once

#include "manifest/manifest.hpp"

/// Tells which tool's project or lock a file is, and hands it to the reader of that format.
namespace envpack {

/// Whether `file`, whose content is `text`, is such a file, and so no manifest or list of requirements.
bool is_project_or_lock(const std::string& file, const std::string& text);

/// Reads the file of `manifest.from`, and adds what it says to the manifest.
void read_project_source(Manifest& manifest);

} // namespace envpack
