#pragma once

#include "base/text.hpp"
#include "platform/layout.hpp"

#include <cstdint>

namespace envpack {

/// A generation of CPUs, by conda's name for it (CEP 30).
struct CpuLevel {
    std::string name;
    Strings features; ///< a CPU that has all of these is at least of this level
};

/// A kind of server that envpack builds for, by the name that each other tool has for it.
struct Platform {
    std::string subdir;       ///< conda's name, which is envpack's too
    std::string machine;      ///< as Python's `platform.machine()` has it
    uint16_t elf_machine = 0; ///< `e_machine` in its programs and libraries
    uint16_t pe_machine = 0;  ///< the same on Windows
    uint64_t page_size = 0;   ///< the largest that its kernels use
    std::string oci_os;       ///< these two are what container images have
    std::string oci_architecture;
    std::string multiarch;            ///< Debian's folder below lib/, or for Windows NVIDIA's
    std::string cuda_target;          ///< NVIDIA's folder below targets/
    std::string conda_triplet;        ///< the start of the names of conda's compilers
    Strings system_libraries;         ///< the folders that the loader searches last
    std::string installer;            ///< the file name of the program that each bundle carries
    Strings selectors;                ///< those of an environment.yml that hold for it
    std::vector<CpuLevel> cpu_levels; ///< lowest first
    std::string driver_library;       ///< NVIDIA's, as programs open it
    std::string loader = {};          ///< glibc's, by its file name
    std::string wheel_tag = {};       ///< these two are empty where they follow from the glibc
    std::string uv_name = {};
    Layout layout;

    bool is_windows() const { return layout.is_windows; }
    bool may_have_avx() const;
    /// "Windows", or "Linux on aarch64".
    std::string title() const;
};

/// Every platform that envpack supports. The first is the one for a manifest that names none.
const std::vector<Platform>& platforms();
/// Null unless it is supported.
const Platform* find_platform(std::string_view subdir);
/// Their names, for messages and for completions.
Strings platform_names();
/// Whether this names a folder of a conda channel, for a supported platform or not.
bool is_conda_subdir(std::string_view name);

/// Whether an environment.yml may select a line by this word.
bool is_conda_selector(std::string_view word);

/// The platform that this program runs on. It is for prefixes on this machine's disk; whatever goes into a
/// bundle follows `Target::platform`.
const Platform& native_platform();
const Layout& native_layout();
/// An installed prefix's own copy of the installer.
std::string installer_file();

} // namespace envpack
