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
    return find_platform(name) != nullptr || has({"noarch", "win-64", "osx-64"}, name);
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
