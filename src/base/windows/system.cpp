#include "base/system.hpp"

#include "base/memory.hpp"
#include "base/windows/win32.hpp"

#include <algorithm>
#include <cstdlib>

namespace envpack {

std::string system_info::machine() {
    return win32::narrow(win32::text_from([](wchar_t* buffer, DWORD size) {
        return GetEnvironmentVariableW(L"PROCESSOR_ARCHITECTURE", buffer, size);
    }));
}

// The documented function tells an old version to programs that have no manifest.
std::string system_info::kernel_release() {
    OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof(OSVERSIONINFOW)};
    void* address = reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlGetVersion"));
    reinterpret_cast<LONG(WINAPI*)(OSVERSIONINFOW*)>(address)(&version);
    return fmt::format("{}.{}.{}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber);
}

uint64_t system_info::process_id() {
    return GetCurrentProcessId();
}

unsigned system_info::available_cores() {
    return std::max<unsigned>(1, GetActiveProcessorCount(0));
}

std::optional<uint64_t> system_info::memory_limit() {
    return std::nullopt;
}

std::optional<uint64_t> system_info::open_file_limit() {
    return std::nullopt;
}

// It counts as one only if it takes the codes for colours.
bool system_info::standard_error_is_terminal() {
    HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(stream, &mode) != 0 &&
           SetConsoleMode(stream, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void* allocate_in_huge_pages(size_t size) {
    return std::malloc(size); // large pages need a privilege
}

size_t find_bytes(std::string_view bytes, std::string_view needle) {
    const auto* match = std::search(bytes.begin(), bytes.end(),
                                    std::boyer_moore_horspool_searcher(needle.begin(), needle.end()));
    return match == bytes.end() ? std::string_view::npos : static_cast<size_t>(match - bytes.begin());
}

void reserve_few_addresses(unsigned /*jobs*/) {} // nothing limits them

} // namespace envpack
