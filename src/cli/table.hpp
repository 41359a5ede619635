#pragma once

#include "base/text.hpp"

namespace envpack::cli {

/// Rows in aligned columns. Further lines of a row's last cell stand below its first.
std::string format_table(const std::vector<Strings>& rows);

} // namespace envpack::cli
