#include "platform/platform.hpp"

#include "base/path.hpp"

#include <algorithm>

#include <elf.h>

#if defined(__linux__) && defined(__x86_64__)
constexpr std::string_view native_subdir = "linux-64";
#elif defined(__linux__) && defined(__aarch64__)
constexpr std::string_view native_subdir = "linux-aarch64";
#elif defined(_WIN64) && defined(__x86_64__)
constexpr std::string_view native_subdir = "win-64";
#else
#error "envpack has no row for the platform that it is being compiled for"
#endif

namespace envpack {
namespace {

Layout linux_layout() {
    return {
        .programs = "bin",
        .libraries = "lib",
        .headers = "include",
        .data = "share",
        .python = "bin/python",
        .library_links = "lib/envpack",
        .search_path = {"bin"},
        .activation_scripts = {std::string(sh_activation), std::string(fish_activation),
                               std::string(csh_activation)},
    };
}

Layout windows_layout() {
    return {
        .is_windows = true,
        .programs = "Scripts",
        .libraries = "Library/bin",
        .headers = "Library/include",
        .data = "share",
        .python = "python.exe",
        .library_links = "Library/envpack", // it is never made, since PATH finds every DLL
        .search_path = {"", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"},
        .activation_scripts = {std::string(cmd_activation), std::string(cmd_deactivation),
                               std::string(powershell_activation)},
    };
}

std::vector<CpuLevel> x86_levels() {
    return {{.name = "x86_64"},
            {.name = "x86_64_v2", .features = {"sse4_2"}},
            {.name = "x86_64_v2", .features = {"avx"}},
            {.name = "x86_64_v3", .features = {"avx2"}},
            {.name = "x86_64_v4", .features = {"avx512f", "avx512bw", "avx512vl"}}};
}

Strings linux_library_folders(const std::string& multiarch) {
    return {"/lib/" + multiarch, "/usr/lib/" + multiarch, "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
}

} // namespace

const std::vector<Platform>& platforms() {
    static const std::vector<Platform> rows{
        {
            .subdir = "linux-64",
            .machine = "x86_64",
            .elf_machine = EM_X86_64,
            .page_size = 4096,
            .oci_os = "linux",
            .oci_architecture = "amd64",
            .multiarch = "x86_64-linux-gnu",
            .cuda_target = "x86_64-linux",
            .conda_triplet = "x86_64-conda-linux-gnu",
            .system_libraries = linux_library_folders("x86_64-linux-gnu"),
            .installer = "envpack-offline",
            .selectors = {"linux", "unix", "linux64", "x86", "x86_64", "x64"},
            .cpu_levels = x86_levels(),
            .driver_library = "libcuda.so.1",
            .loader = "ld-linux-x86-64.so.2",
            .layout = linux_layout(),
        },
        {
            .subdir = "linux-aarch64",
            .machine = "aarch64",
            .elf_machine = EM_AARCH64,
            .page_size = 65536,
            .oci_os = "linux",
            .oci_architecture = "arm64",
            .multiarch = "aarch64-linux-gnu",
            .cuda_target = "sbsa-linux",
            .conda_triplet = "aarch64-conda-linux-gnu",
            .system_libraries = linux_library_folders("aarch64-linux-gnu"),
            .installer = "envpack-offline",
            .selectors = {"linux", "unix", "aarch64"},
            .cpu_levels = {{.name = "aarch64"}},
            .driver_library = "libcuda.so.1",
            .loader = "ld-linux-aarch64.so.1",
            .layout = linux_layout(),
        },
        {
            .subdir = "win-64",
            .machine = "AMD64",
            .pe_machine = 0x8664,
            .multiarch = "x64",
            .installer = "envpack-offline.exe",
            .selectors = {"win", "win64", "x86", "x86_64", "x64"},
            .cpu_levels = x86_levels(),
            .driver_library = "nvcuda.dll",
            .wheel_tag = "win_amd64",
            .uv_name = "x86_64-pc-windows-msvc",
            .layout = windows_layout(),
        },
    };
    return rows;
}

bool Platform::may_have_avx() const {
    return std::ranges::any_of(cpu_levels, [](const CpuLevel& level) { return has(level.features, "avx"); });
}

std::string Platform::title() const {
    return is_windows() ? "Windows" : "Linux on " + machine;
}

const Platform* find_platform(std::string_view subdir) {
    for (const Platform& platform : platforms()) {
        if (platform.subdir == subdir) {
            return &platform;
        }
    }
    return nullptr;
}

Strings platform_names() {
    Strings names;
    for (const Platform& platform : platforms()) {
        names.push_back(platform.subdir);
    }
    return names;
}

bool is_conda_subdir(std::string_view name) {
    static const Strings others =
        words("noarch win-32 win-arm64 osx-64 osx-arm64 linux-32 linux-ppc64le linux-s390x");
    return find_platform(name) != nullptr || has(others, name);
}

bool is_conda_selector(std::string_view word) {
    static const Strings all =
        words("linux linux32 linux64 unix osx osx64 win win32 win64 x86 x86_64 x64 arm64 "
              "aarch64 armv6l armv7l ppc64le s390x");
    return has(all, word);
}

const Platform& native_platform() {
    static const Platform& native = *find_platform(native_subdir);
    return native;
}

const Layout& native_layout() {
    return native_platform().layout;
}

std::string installer_file() {
    return path::join(state_folder, native_platform().installer);
}

} // namespace envpack
