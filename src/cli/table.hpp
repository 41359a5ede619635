#pragma once

#include "base/text.hpp"

namespace envpack::cli {

using Rows = std::vector<Strings>;

/// Rows in aligned columns. Further lines of a row's last cell stand below its first.
std::string format_table(const Rows& rows);

/// A size for a column, aligned to the right.
std::string size_cell(uint64_t bytes);

} // namespace envpack::cli
