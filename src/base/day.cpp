#include "base/day.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

namespace envpack {

std::optional<std::chrono::sys_days> parse_day(std::string_view text) {
    const Strings fields = split(text, '-');
    if (fields.size() != 3) {
        return std::nullopt;
    }
    const auto number = [&](size_t i) { return static_cast<uint16_t>(parse_number(fields[i]).value_or(0)); };
    const std::chrono::year_month_day day =
        std::chrono::year(number(0)) / std::chrono::month(number(1)) / std::chrono::day(number(2));
    if (!day.ok() || day_text(day) != text) {
        return std::nullopt;
    }
    return day;
}

std::string day_text(std::chrono::sys_days day) {
    const std::chrono::year_month_day date(day);
    return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

} // namespace envpack
