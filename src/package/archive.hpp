#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// Converts a tar, zip, rpm or deb as it is laid out. NVIDIA's "local repository" packages, which only
/// hold further rpms or debs, give those packages' files.
void convert_archive(const std::string& file, LayerWriter& writer);

/// The manifest's `strip` and `into`.
struct ArchiveLayout {
    std::optional<unsigned> strip;
    std::optional<std::string> into;
    bool is_given() const { return strip || into; }
};

/// Places the files as `layout` says. If it is not given, finds the archive's folders of libraries, headers
/// and programs, and lands them in the platform's. Links are changed so that they reach the same files.
Placement archive_placement(const Layer& layer, const std::string& name, const ArchiveLayout& layout,
                            const Platform& platform);

} // namespace envpack
