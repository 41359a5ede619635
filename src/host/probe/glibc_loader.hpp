#pragma once

#include "report.hpp"

#include <cstring>

#include <dlfcn.h>
#include <gnu/libc-version.h>

// glibc 2.34 gave these functions new versions, which older ones lack.
__asm__(".symver dlopen,dlopen@" FIRST_GLIBC);
__asm__(".symver dlsym,dlsym@" FIRST_GLIBC);
__asm__(".symver dlerror,dlerror@" FIRST_GLIBC);

namespace probe {

constexpr const char* driver_library = "libcuda.so.1";

inline char** prepare_process(int /*count*/, char** arguments) {
    return arguments;
}

inline const char* glibc_version() {
    return gnu_get_libc_version();
}

/// Null if it does not load.
inline void* open_library(const char* name) {
    report("call", "dlopen(%s)", name);
    return dlopen(name, RTLD_LAZY);
}

inline void* find_function(void* library, const char* name) {
    return dlsym(library, name);
}

inline void report_missing(const char* /*name*/) {
    report("missing", "%s", dlerror());
}

/// Names each library in this process.
inline void report_loaded() {
    FILE* maps = std::fopen("/proc/self/maps", "r");
    if (maps == nullptr) {
        return;
    }
    char line[8192];
    while (std::fgets(line, sizeof line, maps) != nullptr) {
        const char* file = std::strchr(line, '/');
        const bool is_library = file != nullptr && std::strstr(file, ".so") != nullptr;
        const bool maps_its_start = std::strstr(line, " 00000000 ") != nullptr;
        if (is_library && maps_its_start) {
            report("loaded", "%s", file);
        }
    }
    std::fclose(maps);
}

} // namespace probe
