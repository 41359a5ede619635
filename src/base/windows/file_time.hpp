#pragma once

#include "base/windows/win32.hpp"

/// Windows counts in ticks of 100 nanoseconds, from 1601.
namespace envpack::win32 {

constexpr int64_t nanoseconds_per_tick = 100;
constexpr int64_t ticks_per_second = 10'000'000;
constexpr int64_t ticks_before_1970 = 11'644'473'600 * ticks_per_second;

inline uint64_t joined(DWORD high, DWORD low) {
    return (uint64_t{high} << 32U) | low;
}

inline int64_t ticks_since_1970(const FILETIME& time) {
    return static_cast<int64_t>(joined(time.dwHighDateTime, time.dwLowDateTime)) - ticks_before_1970;
}

inline FILETIME file_time(int64_t seconds) {
    const auto ticks = static_cast<uint64_t>(seconds) * ticks_per_second + ticks_before_1970;
    return {.dwLowDateTime = static_cast<DWORD>(ticks), .dwHighDateTime = static_cast<DWORD>(ticks >> 32U)};
}

} // namespace envpack::win32
