#pragma once

#include "report.hpp"

#include <algorithm>
#include <cstdlib>
#include <cwchar>

#include <fcntl.h>
#include <io.h>
#include <windows.h>
// These two need that one first.
#include <psapi.h>
#include <shellapi.h>

namespace probe {

constexpr const char* driver_library = "nvcuda.dll";
constexpr int longest_path = 4096;

/// The memory is never freed.
inline char* as_utf8(const wchar_t* text) {
    auto* bytes = static_cast<char*>(std::calloc(3, longest_path));
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, 3 * longest_path, nullptr, nullptr);
    return bytes;
}

/// Returns the arguments in UTF-8.
inline char** prepare_process(int count, char** arguments) {
    _setmode(_fileno(stdout), _O_BINARY);
    int wide_count = 0;
    wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &wide_count);
    for (int i = 0; i < std::min(count, wide_count); ++i) {
        arguments[i] = as_utf8(wide[i]);
    }
    return arguments;
}

inline const char* glibc_version() {
    return "";
}

/// Null if it does not load. A library that is given by its path finds its parts in its own folder.
inline void* open_library(const char* name) {
    report("call", "LoadLibrary(%s)", name);
    wchar_t file[longest_path] = {};
    MultiByteToWideChar(CP_UTF8, 0, name, -1, file, longest_path - 1);
    std::replace(file, file + longest_path, L'/', L'\\');
    if (wchar_t* last_slash = std::wcsrchr(file, L'\\')) {
        *last_slash = L'\0';
        SetDllDirectoryW(file);
        *last_slash = L'\\';
    }
    return LoadLibraryW(file);
}

inline void* find_function(void* library, const char* name) {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

inline void report_missing(const char* name) {
    const DWORD error = GetLastError();
    if (error == ERROR_MOD_NOT_FOUND) {
        report("missing", "%s, or a DLL that it needs, was not found", name);
    } else {
        report("missing", "%s does not load (Windows error %lu)", name, error);
    }
}

/// Names each library in this process.
inline void report_loaded() {
    constexpr DWORD most_modules = 1024;
    HMODULE modules[most_modules] = {};
    DWORD size = 0;
    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (DWORD i = 1; i < most_modules && modules[i] != nullptr; ++i) {
        wchar_t file[longest_path] = {};
        GetModuleFileNameW(modules[i], file, longest_path - 1);
        std::replace(file, file + longest_path, L'\\', L'/');
        report("loaded", "%s", as_utf8(file));
    }
}

} // namespace probe
