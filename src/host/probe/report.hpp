#pragma once

#include <cstdio>

namespace probe {

/// Unbuffered, so that a hang or a crash loses nothing.
template <typename... Values>
void report(const char* key, const char* format, Values... values) {
    std::printf("\nenvpack:%s=", key);
    std::printf(format, values...);
    std::printf("\n");
    std::fflush(stdout);
}

} // namespace probe
