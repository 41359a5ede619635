#pragma once

#include "package/layer_writer.hpp"

namespace envpack {

/// Converts a wheel. Its RECORD is left out: install writes the true one.
void convert_wheel(const std::string& file, LayerWriter& writer);

/// Where pip would put a wheel's files.
Placement wheel_placement(const Layer& layer, const Python& python, const Layout& layout);

/// Writes a wheel that holds only `distribution`'s metadata into `folder`, and returns its path.
std::string write_stub_wheel(const Distribution& distribution, const std::string& folder);

} // namespace envpack
