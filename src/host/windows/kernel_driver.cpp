#include "host/kernel_driver.hpp"

#include "base/path.hpp"
#include "base/windows/win32.hpp"
#include "host/host_libraries.hpp"
#include "known/windows.hpp"
#include "platform/platform.hpp"

#include <cfgmgr32.h>

namespace envpack {

bool host_has_nvidia_device() {
    constexpr ULONG present_on_bus = CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT;
    ULONG size = 0;
    if (CM_Get_Device_ID_List_SizeW(&size, L"PCI", present_on_bus) != CR_SUCCESS) {
        return false;
    }
    std::wstring devices(size, L'\0');
    return CM_Get_Device_ID_ListW(L"PCI", devices.data(), size, present_on_bus) == CR_SUCCESS &&
           contains(win32::narrow(devices), "VEN_10DE");
}

std::string kernel_driver_version() {
    const std::wstring file =
        win32::wide_path(path::join(system_library_folders().front(), native_platform().driver_library));
    std::string resource(GetFileVersionInfoSizeW(file.c_str(), nullptr), '\0');
    void* found = nullptr;
    UINT size = 0;
    if (resource.empty() ||
        GetFileVersionInfoW(file.c_str(), 0, static_cast<DWORD>(resource.size()), resource.data()) == 0 ||
        VerQueryValueW(resource.data(), L"\\", &found, &size) == 0) {
        return {};
    }
    const auto& fixed = *static_cast<const VS_FIXEDFILEINFO*>(found);
    return windows::driver_of_file_version(
        fmt::format("{}.{}.{}.{}", HIWORD(fixed.dwFileVersionMS), LOWORD(fixed.dwFileVersionMS),
                    HIWORD(fixed.dwFileVersionLS), LOWORD(fixed.dwFileVersionLS)));
}

} // namespace envpack
