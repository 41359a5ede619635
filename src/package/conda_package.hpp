#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// Converts a .conda or .tar.bz2 file. A .conda's own zstd frame becomes the layer, byte for byte,
/// unless its window is too large.
void convert_conda(const std::string& file, LayerWriter& writer);

/// Whether `file`, which was downloaded as `name`, is one.
bool is_conda_package(const std::string& file, std::string_view name);

/// Where a `noarch: python` package's files go.
Placement noarch_placement(const Python& python, const Layout& layout);

} // namespace envpack
