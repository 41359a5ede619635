#pragma once

#include "base/file.hpp"

/// Carries single files from one tree to the same place in another. Folders are never renamed, since
/// overlayfs cannot do that to those of a lower layer. `path` is relative to both trees.
namespace envpack {

/// Makes `folder` and those above it in `to`. Each gets the permissions of its counterpart in `from`, so that
/// a file from a private folder stays private.
void mirror_folders(const std::string& from, const std::string& to, std::string_view folder);

void move_between(const std::string& from, const std::string& to, const std::string& path);

/// Copies or clones a regular file, with its time and its permissions.
void copy_with_attributes(const std::string& from, const File& output);
void copy_between(const std::string& from, const std::string& to, const std::string& path);

/// Makes a hard link, or else a copy. False if this user can do neither.
bool duplicate_between(const std::string& from, const std::string& to, const std::string& path);

} // namespace envpack
