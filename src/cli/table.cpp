#include "cli/table.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack::cli {
namespace {

/// A row's last cell is not padded, so it does not count.
std::vector<size_t> column_widths(const Rows& rows) {
    std::vector<size_t> widths;
    for (const Strings& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t i = 0; i + 1 < row.size(); ++i) {
            widths[i] = std::max(widths[i], row[i].size());
        }
    }
    return widths;
}

std::string format_row(const Strings& row, const std::vector<size_t>& widths) {
    std::string line = "  ";
    for (size_t i = 0; i + 1 < row.size(); ++i) {
        line += fmt::format("{:{}}  ", row[i], widths[i]);
    }
    const std::string indent(line.size(), ' ');
    line += replace_all(row.back(), "\n", "\n" + indent);
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
}

} // namespace

std::string format_table(const Rows& rows) {
    const std::vector<size_t> widths = column_widths(rows);
    std::string text;
    for (const Strings& row : rows) {
        text += format_row(row, widths) + "\n";
    }
    return text;
}

std::string size_cell(uint64_t bytes) {
    return fmt::format("{:>9}", human_size(bytes));
}

} // namespace envpack::cli
