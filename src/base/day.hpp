#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace envpack {

/// Nothing unless `text` is a day of the calendar, written as "2023-03-01".
std::optional<std::chrono::sys_days> parse_day(std::string_view text);
std::string day_text(std::chrono::sys_days day);

} // namespace envpack
