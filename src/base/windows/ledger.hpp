#pragma once

#include "base/file.hpp"

#include <vector>

/// What this process remembers of its own files. Any thread may call these.
namespace envpack::win32::ledger {

/// Windows does not rename a folder that holds an open file, and Wine does. With these three, envpack refuses
/// that itself, so that the mistake shows wherever it runs.
void note_open(const File& file);
void note_closed(int descriptor);
bool has_open_file_below(const std::string& folder);

/// Only an administrator may flush a whole disk, so each written file is flushed by its name.
void note_written(const std::string& path);
void note_renamed(const std::string& from, const std::string& to);
std::vector<std::string> take_written();

} // namespace envpack::win32::ledger
