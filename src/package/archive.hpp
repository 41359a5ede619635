#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// Converts a tar, zip, rpm or deb as it is laid out. NVIDIA's "local repository" packages, which only
/// hold further rpms or debs, give those packages' files.
void convert_archive(const std::string& file, LayerWriter& writer);

struct ArchiveLayout {
    std::optional<unsigned> strip;
    std::optional<std::string> into;
    bool is_given() const { return strip || into; }
};

/// As `layout` says; without one, finds the folders of libraries, headers and programs, and lands them in
/// lib/, include/ and bin/. Links are changed so that they reach the same files.
Placement archive_placement(const Layer& layer, const std::string& name, const ArchiveLayout& layout,
                            const Platform& platform);

} // namespace envpack
