#pragma once

#include "audit/cuda_compat.hpp"
#include "audit/finding.hpp"
#include "bundle/plan.hpp"
#include "known/drivers.hpp"
#include "known/system_libraries.hpp"

namespace envpack {

/// How much depends on a file.
enum class Importance {
    other,    ///< nothing is known to load it
    linked,   ///< a program or an extension module, or what they link
    imported, ///< Python itself, or what `check.imports` is sure to load
};

/// The file that makes a demand.
struct Culprit {
    const PlannedFile* file = nullptr;
    Importance importance = Importance::other;

    /// Whether anything is known to load it.
    bool is_used() const { return importance != Importance::other; }
    /// An unmet demand of a file that may never be loaded is only a warning.
    Severity severity() const { return is_used() ? Severity::refusal : Severity::warning; }
    /// "lib/libx.so of x 1.0"
    std::string describe() const;
};

struct VersionDemand {
    std::string version;
    Culprit culprit;
};

/// A library that the host must supply.
struct HostLibrary {
    Culprit culprit;                                            ///< the most important of its users
    std::map<std::string, Culprit, SymbolVersionLess> versions; ///< of its symbols
    Strings folders;          ///< outside the prefix, where its users look for it
    bool is_optional = false; ///< all of its users are parts that their packages do well without
};

struct CudaDemand {
    std::string version; ///< "11.8", or only "12"
    const Package* package;
    bool is_required; ///< false for one of several runtimes, which may never be used
};

struct DriverCallDemand {
    DriverCall call;
    std::string version; ///< of the library that makes the call
    const Package* package;
};

struct AvxDemand {
    const Package* package;
    std::string remedy; ///< for a CPU that has none
};

struct GpuLibrary {
    const PlannedFile* file;
    /// The share of its code below which it cannot work; 0 if the environment can do without it.
    double least_share;

    bool is_essential() const { return least_share > 0; }
    const GpuCode& code() const { return file->entry->binary->gpu_code; }
};

/// What a bundle demands of any machine, from its real bytes. It points into the plan.
struct RuntimeNeeds {
    std::vector<VersionDemand> glibc; ///< each file's highest; used files first, and then the highest first
    std::map<std::string, HostLibrary> libraries;
    std::vector<Culprit> executable_stacks;
    std::vector<Culprit> glibc_internals; ///< users of GLIBC_PRIVATE
    std::optional<AvxDemand> avx;
    std::vector<CudaDemand> cuda;
    std::vector<DriverCallDemand> driver_calls;
    std::optional<CudaCompat> compat;
    std::vector<GpuLibrary> gpu_libraries;
    std::optional<WindowsRoom> windows_room;
    Findings faults; ///< of the bundle itself, whatever the machine
    size_t search_steps =
        0; ///< the work of following the libraries, which should grow only as their number does

    bool uses_gpu() const { return !cuda.empty() || !gpu_libraries.empty() || !driver_calls.empty(); }
};

RuntimeNeeds needs_of(const Index& index, const Plan& plan);

/// The parts of `needs_of`, each of which fills its own fields.
void add_elf_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs);
void add_pe_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs);
void add_gpu_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs);
/// Adds the versions of CUDA that neither a framework nor a file's name states. It must follow the one above.
void add_driver_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs);

/// The name by which known/ has the file, which for one of Windows' libraries is that on Linux.
std::string_view known_name(const PlannedFile& file);

/// Whether this Python would take a shared library at `path` for a module.
bool is_extension_module(const Python& python, std::string_view path);

} // namespace envpack
