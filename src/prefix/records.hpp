#pragma once

#include "base/hash.hpp"
#include "bundle/index.hpp"
#include "bundle/table.hpp"

/// The files from which conda and pip learn what is installed.
namespace envpack {

/// One of a package's files, as it is in the prefix.
struct RecordedFile {
    std::string_view path;
    const FileEntry* entry = nullptr; ///< null for bytecode that was compiled here
    Digest sha256 = {};               ///< these two are of the patched file
    uint64_t size = 0;
};

std::string conda_record_path(const Package& package);
std::string conda_record(const Package& package, const std::vector<RecordedFile>& files);
/// `conda-meta/history` marks a folder as an environment, and tells conda what was asked for.
std::string conda_history(const Index& index);

std::string wheel_record_path(const Package& package);
std::string wheel_record(const Package& package, const std::vector<RecordedFile>& files);

} // namespace envpack
