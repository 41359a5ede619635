#pragma once

#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>
#include <unistd.h>

__asm__(".symver dlopen,dlopen@GLIBC_2.2.5");
__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");
__asm__(".symver dlerror,dlerror@GLIBC_2.2.5");

/// The GPU probe is a small dynamic program, because a static one cannot load the driver. It uses no
/// libstdc++ and nothing newer than glibc 2.17, and it reports as `Step` reads.
namespace probe {

/// Unbuffered, so that a hang or a crash loses nothing.
template <typename... Values>
void report(const char* key, const char* format, Values... values) {
    std::printf("\nenvpack:%s=", key);
    std::printf(format, values...);
    std::printf("\n");
    std::fflush(stdout);
}

/// Skips the libraries' clean-up, which can hang after an error.
[[noreturn]] inline void quit(int status) {
    _exit(status);
}

/// A C function that returns a status, 0 for success.
template <typename... Parameters>
struct Function {
    const char* name;
    const char* older_name = nullptr;
};

class Library {
public:
    /// Opens the first of the names that loads, or ends the probe.
    Library(const char* const* names, int count) {
        for (int i = 0; i < count && m_handle == nullptr; ++i) {
            report("call", "dlopen(%s)", names[i]);
            m_handle = dlopen(names[i], RTLD_LAZY);
            if (m_handle == nullptr) {
                report("missing", "%s", dlerror());
            }
        }
        if (m_handle == nullptr) {
            quit(1);
        }
        report("opened", "%s", "yes");
    }
    explicit Library(const char* name) : Library(&name, 1) {}

    /// The function's address; ends the probe if there is none.
    void* find(const char* name, const char* older_name = nullptr) const {
        report("call", "%s", name);
        void* address = dlsym(m_handle, name);
        if (address == nullptr && older_name != nullptr) {
            address = dlsym(m_handle, older_name);
        }
        if (address == nullptr) {
            report("error", "the library lacks %s", name);
            quit(1);
        }
        return address;
    }

    template <typename... Parameters, typename... Arguments>
    int attempt(Function<Parameters...> function, Arguments... arguments) const {
        return reinterpret_cast<int (*)(Parameters...)>(find(function.name, function.older_name))(
            arguments...);
    }

    /// Any status but 0 is reported, and ends the probe.
    template <typename... Parameters, typename... Arguments>
    void call(Function<Parameters...> function, Arguments... arguments) const {
        if (const int status = attempt(function, arguments...); status != 0) {
            report("status", "%d", status);
            quit(1);
        }
    }

private:
    void* m_handle = nullptr;
};

} // namespace probe
