#include "cli/table.hpp"

#include <fmt/core.h>

namespace envpack::cli {

std::string format_table(const std::vector<Strings>& rows) {
    std::vector<size_t> widths;
    for (const Strings& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t i = 0; i + 1 < row.size(); ++i) {
            widths[i] = std::max(widths[i], row[i].size());
        }
    }
    std::string text;
    for (const Strings& row : rows) {
        std::string line = "  ";
        for (size_t i = 0; i + 1 < row.size(); ++i) {
            line += fmt::format("{:{}}  ", row[i], widths[i]);
        }
        line += replace_all(row.back(), "\n", "\n" + std::string(line.size(), ' '));
        text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    }
    return text;
}

} // namespace envpack::cli
