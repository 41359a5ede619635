#pragma once

#ifdef _WIN32
#include "windows_loader.hpp"
#else
#include "glibc_loader.hpp"
#endif

#include <cstring>

#include <unistd.h>

/// The GPU probe is a small dynamic program, because a static one cannot load the driver. It uses no
/// libstdc++ and nothing newer than glibc 2.17, and it reports as `StepReport` reads.
namespace probe {

/// Skips the libraries' clean-up, which can hang after an error.
[[noreturn]] inline void quit(int status) {
    report_loaded();
    _exit(status);
}

inline bool starts_with(const char* text, const char* start) {
    return std::strncmp(text, start, std::strlen(start)) == 0;
}

/// A C function that returns a status, 0 for success.
template <typename... Parameters>
struct Function {
    const char* name;
};

class Library {
public:
    /// Ends the probe if it does not load.
    explicit Library(const char* name) {
        m_handle = open_library(name);
        if (m_handle == nullptr) {
            report_missing(name);
            quit(1);
        }
        report_loaded(); // before a call can crash
    }

    /// The function's address; ends the probe if there is none.
    void* find(const char* name) const {
        report("call", "%s", name);
        void* address = find_function(m_handle, name);
        if (address == nullptr) {
            report("error", "the library lacks %s", name);
            quit(1);
        }
        return address;
    }

    /// Any status but 0 is reported, and ends the probe.
    template <typename... Parameters, typename... Arguments>
    void call(Function<Parameters...> function, Arguments... arguments) const {
        const auto address = reinterpret_cast<int (*)(Parameters...)>(find(function.name));
        const int status = address(arguments...);
        if (status != 0) {
            report("status", "%d", status);
            explain(function.name, status);
            quit(1);
        }
    }

private:
    /// Null if the library has no such function, as older versions may not.
    template <typename Signature>
    Signature* optional(const char* name) const {
        return reinterpret_cast<Signature*>(find_function(m_handle, name));
    }

    /// Reports what the library itself can tell of the failure of `function`.
    void explain(const char* function, int status) const {
        const char* name = nullptr;
        const char* explanation = nullptr;
        if (starts_with(function, "nccl")) {
            if (auto* last_error = optional<const char*(void*)>("ncclGetLastError")) {
                explanation = last_error(nullptr);
            }
        } else if (starts_with(function, "cudnn")) {
            if (auto* name_of = optional<const char*(int)>("cudnnGetErrorString")) {
                name = name_of(status);
            }
        } else if (starts_with(function, "cublas")) {
            if (auto* name_of = optional<const char*(int)>("cublasGetStatusName")) {
                name = name_of(status);
            }
        } else if (auto* get_name = optional<int(int, const char**)>("cuGetErrorName")) {
            get_name(status, &name);
        }
        if (name != nullptr) {
            report("status_name", "%s", name);
        }
        if (explanation != nullptr) {
            report("explanation", "%s", explanation);
        }
    }

    void* m_handle = nullptr;
};

} // namespace probe
