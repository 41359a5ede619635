#include "platform/platform.hpp"

#include "base/path.hpp"

#include <algorithm>

#include <elf.h>

#if defined(__linux__) && defined(__x86_64__)
constexpr std::string_view native_subdir = "linux-64";
#else
#error "envpack has no row for the platform that it is being compiled for"
#endif

namespace envpack {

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
            .system_libraries = {"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64",
                                 "/lib", "/usr/lib"},
            .installer = "envpack-offline",
            .selectors = {"linux", "unix", "linux64", "x86", "x86_64", "x64"},
            .cpu_levels = {{.name = "x86_64"},
                           {.name = "x86_64_v2", .features = {"sse4_2"}},
                           {.name = "x86_64_v2", .features = {"avx"}},
                           {.name = "x86_64_v3", .features = {"avx2"}},
                           {.name = "x86_64_v4", .features = {"avx512f", "avx512bw", "avx512vl"}}},
            .layout =
                {
                    .programs = "bin",
                    .libraries = "lib",
                    .headers = "include",
                    .data = "share",
                    .python = "bin/python",
                    .library_links = "lib/envpack",
                    .sh_activation = "bin/activate",
                    .fish_activation = "bin/activate.fish",
                    .csh_activation = "bin/activate.csh",
                },
        },
    };
    return rows;
}

const Platform* find_platform(std::string_view subdir) {
    for (const Platform& platform : platforms()) {
        if (platform.subdir == subdir) {
            return &platform;
        }
    }
    return nullptr;
}

bool is_supported_elf_machine(uint16_t machine) {
    return std::ranges::any_of(platforms(), [&](const Platform& one) { return one.elf_machine == machine; });
}

bool is_conda_subdir(std::string_view name) {
    static const Strings others = words(
        "noarch win-64 win-32 win-arm64 osx-64 osx-arm64 linux-32 linux-aarch64 linux-ppc64le linux-s390x");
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
