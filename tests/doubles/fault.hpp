#pragma once

#include <cstdlib>
#include <cstring>

#include <unistd.h>

inline const char* setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value == nullptr ? otherwise : value;
}

/// What FAKE_FAULT gives for this function; empty if it names another.
inline const char* fault_of(const char* function) {
    const char* text = setting("FAKE_FAULT", "");
    const size_t length = std::strlen(function);
    return std::strncmp(text, function, length) == 0 && text[length] == '=' ? text + length + 1 : "";
}

inline bool has_fault(const char* function, const char* kind) {
    return std::strcmp(fault_of(function), kind) == 0;
}

/// Hangs, crashes, or gives the status to return.
inline int fault(const char* function) {
    while (has_fault(function, "hang")) {
        sleep(1);
    }
    if (has_fault(function, "crash")) {
        std::abort();
    }
    return std::atoi(fault_of(function));
}
