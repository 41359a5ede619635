#include "known/windows.hpp"

#include <array>
#include <map>

#include <fmt/core.h>

namespace envpack::windows {
namespace {

struct OldestDriver {
    std::string_view from_cuda;
    std::string_view driver;
};

/// From the toolkit's release notes. The last row ends what is known.
constexpr auto oldest_drivers = std::to_array<OldestDriver>({
    {.from_cuda = "0", .driver = "369.30"},
    {.from_cuda = "9.0", .driver = "385.54"},
    {.from_cuda = "9.1", .driver = "391.29"},
    {.from_cuda = "9.2", .driver = "397.44"},
    {.from_cuda = "10.0", .driver = "411.31"},
    {.from_cuda = "10.1", .driver = "418.96"},
    {.from_cuda = "10.2", .driver = "441.22"},
    {.from_cuda = "11", .driver = "451.22"},
    {.from_cuda = "11.1", .driver = "452.39"},
    {.from_cuda = "12", .driver = "528.33"},
    {.from_cuda = "13", .driver = "580"},
    {.from_cuda = "14", .driver = ""},
});

/// "102" is 10.2 and "92" is 9.2, but "11" and "8" are major versions.
std::string dotted_version(std::string_view digits) {
    const bool has_minor = digits.size() == 3 || (digits.size() == 2 && digits[0] >= '7');
    if (!has_minor) {
        return std::string(digits);
    }
    return fmt::format("{}.{}", digits.substr(0, digits.size() - 1), digits.back());
}

} // namespace

bool is_library(std::string_view name) {
    constexpr size_t suffix_length = 4;
    const std::string suffix = lower(name.substr(name.size() - std::min(name.size(), suffix_length)));
    return suffix == ".dll" || suffix == ".pyd";
}

std::string linux_name(std::string_view name) {
    if (!is_library(name)) {
        return std::string(name);
    }
    const std::string_view stem = name.substr(0, name.rfind('.'));
    if (lower(name).ends_with(".pyd")) {
        return fmt::format("{}.so", stem);
    }
    static const std::map<std::string, std::string> of_driver{{"nvcuda", "libcuda.so.1"},
                                                              {"nvml", "libnvidia-ml.so.1"}};
    if (of_driver.contains(lower(stem))) {
        return of_driver.at(lower(stem));
    }
    const std::string_view digits = before(after(stem, "64_"), "_");
    if (parse_number(digits)) {
        return fmt::format("lib{}.so.{}", before(stem, "64_"), dotted_version(digits));
    }
    return fmt::format("{}{}.so", stem.starts_with("lib") ? "" : "lib", stem);
}

bool is_system_library(std::string_view name) {
    static const Strings stems = words(R"(
        aclui activeds advapi32 authz avicap32 avifil32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 combase
        comctl32 comdlg32 credui crypt32 cryptui d2d1 d3d9 d3d11 d3d12 d3dcompiler_47 dbgeng dbghelp dcomp
        dhcpcsvc dnsapi dsound dwmapi dwrite dxgi dxva2 fwpuclnt gdi32 gdiplus glu32 hid httpapi imagehlp imm32
        iphlpapi kernel32 kernelbase ktmw32 loadperf lz32 mpr msacm32 mscoree msi msimg32 msvcrt msvfw32 mswsock
        ncrypt netapi32 normaliz ntdll ntdsapi odbc32 ole32 oleacc oleaut32 oledlg opengl32 pdh powrprof propsys
        psapi query rasapi32 rpcrt4 rstrtmgr secur32 setupapi sfc shcore shell32 shlwapi sspicli ucrtbase
        uiautomationcore urlmon user32 userenv usp10 uxtheme version wevtapi windowscodecs winhttp wininet winmm
        winscard winspool wintrust wldap32 ws2_32 wsock32 wtsapi32 xmllite)",
                                       " \n");
    return name.starts_with("api-ms-") || name.starts_with("ext-ms-") || has(stems, before(name, "."));
}

bool is_for_developers(std::string_view path) {
    return contains(path, "/tests/") || contains(path, "/test/") || path.starts_with("DLLs/instrumented/");
}

std::string_view package_of_library(std::string_view name) {
    if (name == "vcomp140.dll") {
        return "vcomp14";
    }
    const bool is_of_the_compiler =
        name.starts_with("msvcp140") || name.starts_with("vcruntime140") || name == "concrt140.dll";
    return is_of_the_compiler ? "vc14_runtime" : "";
}

std::string oldest_driver_for(std::string_view cuda) {
    std::string_view driver;
    for (const OldestDriver& row : oldest_drivers) {
        if (compare_versions(cuda, row.from_cuda) >= 0) {
            driver = row.driver;
        }
    }
    return std::string(driver);
}

std::string driver_of_file_version(std::string_view version) {
    const Strings fields = split(version, '.');
    if (fields.size() != 4 || fields[2].empty()) {
        return {};
    }
    const std::string digits = fmt::format("{}{:0>4}", fields[2].back(), fields[3]);
    return digits.substr(0, 3) + "." + digits.substr(3);
}

std::string reworded(std::string hint) {
    static const std::vector<std::pair<std::string_view, std::string_view>> phrases{
        {"Xid lines in `dmesg`", "events of nvlddmkm in the Event Viewer"},
        {"NVRM lines in `dmesg`", "events of nvlddmkm in the Event Viewer"},
        {"`dmesg`", "the Event Viewer"},
        {"LD_LIBRARY_PATH", "PATH"},
        {", or start the container with its GPUs", ""},
    };
    for (const auto& [on_linux, on_windows] : phrases) {
        hint = replace_all(hint, on_linux, on_windows);
    }
    return hint;
}

} // namespace envpack::windows
