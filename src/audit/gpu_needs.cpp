#include "audit/cuda_backends.hpp"
#include "audit/needs.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "binary/fatbin.hpp"
#include "known/cuda_libraries.hpp"
#include "known/frameworks.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// nvcc gives even a source with no kernel one container, for its default GPU. cuFFT has nothing else in that
/// section, and compresses it, so NVIDIA's own libraries are judged by their shape too.
bool is_placeholder(const PlannedFile& file) {
    constexpr uint64_t most_containers = 2;
    const GpuCode& code = file.entry->binary->gpu_code;
    if (file.entry->binary->has_no_kernels) {
        return true;
    }
    if (code.size() != 1 || !libraries::is_gpu(known_name(file))) {
        return false;
    }
    const auto& [architectures, containers] = *code.begin();
    return containers <= most_containers && is_default_of_nvcc(without_compression(architectures));
}

bool has_major_version(const std::vector<CudaDemand>& demands, std::string_view major) {
    return std::ranges::any_of(
        demands, [&](const CudaDemand& demand) { return before(demand.version, ".") == major; });
}

/// The versions of CUDA that packages state, and any other major version whose runtime is in the bundle.
std::vector<CudaDemand> find_cuda_demands(const Index& index, const Plan& plan) {
    std::vector<CudaDemand> demands;
    for (const Package& package : index.packages) {
        if (!package.cuda.empty()) {
            demands.push_back({.version = package.cuda, .package = &package, .is_required = true});
        }
    }
    const bool is_any_stated = !demands.empty();
    for (const PlannedFile& file : plan.files) {
        const std::string version = cuda_of_library(known_name(file));
        if (version.empty() || file.entry->type != FileType::file || libraries::is_decoy(file.path)) {
            continue;
        }
        if (!has_major_version(demands, before(version, "."))) {
            demands.push_back({.version = version, .package = file.package, .is_required = false});
        }
    }
    if (!is_any_stated && !demands.empty()) {
        // If the driver does not run even the oldest runtime, it runs none.
        const auto oldest = std::ranges::min_element(demands, [](const CudaDemand& a, const CudaDemand& b) {
            return compare_versions(a.version, b.version) < 0;
        });
        oldest->is_required = true;
    }
    return demands;
}

std::vector<GpuLibrary> find_gpu_libraries(const Plan& plan) {
    std::vector<GpuLibrary> found;
    for (const PlannedFile& file : plan.files) {
        const auto& elf = file.entry->binary;
        if (!elf || elf->gpu_code.empty() || libraries::is_decoy(file.path)) {
            continue;
        }
        const GpuLibrary library{.file = &file, .least_share = least_share_of(known_name(file))};
        if (library.is_essential() || !is_placeholder(file)) {
            found.push_back(library);
        }
    }
    return found;
}

/// "libcublas" for any version of it.
std::string_view base_name_of(const GpuLibrary& library) {
    return before(known_name(*library.file), ".");
}

/// Of two copies of one of NVIDIA's libraries, either may serve a package that is never used. So neither is
/// essential.
void relax_duplicates(std::vector<GpuLibrary>& gpu_libraries) {
    std::map<std::string_view, size_t> copies;
    for (const GpuLibrary& library : gpu_libraries) {
        ++copies[base_name_of(library)];
    }
    for (GpuLibrary& library : gpu_libraries) {
        const bool is_duplicate = copies.at(base_name_of(library)) > 1;
        if (is_duplicate && !is_kernel_library(known_name(*library.file))) {
            library.least_share = 0;
        }
    }
}

/// The major versions in which the bundle has a library.
Strings major_versions_of(const std::string& library, const Plan& plan, const Layout& layout) {
    Strings majors;
    for (const PlannedFile& file : plan.files) {
        const bool is_that_library =
            file.entry->binary && libraries::unversioned(known_name(file)) == library;
        if (is_that_library && !libraries::is_decoy(file.path) &&
            !path::within(file.path, layout.library_links)) {
            const std::string_view version = after(file.entry->binary->soname, ".so.");
            add_unique(majors, std::string(before(version, ".")));
        }
    }
    return majors;
}

void check_opened_library(const OpenedLibrary& library, const Package& package, const Strings& majors,
                          const Platform& platform, Findings& faults) {
    const std::string& version = library.part == CudaPart::toolkit ? package.cuda : package.cudnn;
    if (version.empty() || has(majors, before(version, "."))) {
        return;
    }
    const std::string found = majors.empty() ? "none" : "version " + join(majors, " and ");
    std::string name = library.name;
    std::string addition = fmt::format("add {} to conda.packages", conda_spec_for(library.part, version));
    if (platform.is_windows()) {
        name = fmt::format("{}64_{}.dll", before(after(name, "lib"), "."), before(version, "."));
        addition += ", or NVIDIA's zip of it to `archives`";
    }
    faults.push_back({.rule = Rule::cuda_libraries,
                      .severity = Severity::warning,
                      .message = fmt::format("{} is built for {} {} and opens {}, but the bundle has {}",
                                             package.label(), name_of(library.part), version, name, found),
                      .hint = addition + ", unless the server has it"});
}

void check_opened_libraries(const Index& index, const Plan& plan, Findings& faults) {
    for (const Package& package : index.packages) {
        for (const Framework& framework : frameworks()) {
            if (package.cuda.empty() || !framework.has_build_named(package.name)) {
                continue;
            }
            for (const OpenedLibrary& library : framework.opened_libraries) {
                const Strings majors = major_versions_of(library.name, plan, index.target.layout());
                check_opened_library(library, package, majors, index.target.platform(), faults);
            }
        }
    }
}

} // namespace

void add_gpu_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    needs.cuda = find_cuda_demands(index, plan);
    needs.gpu_libraries = find_gpu_libraries(plan);
    relax_duplicates(needs.gpu_libraries);
    check_opened_libraries(index, plan, needs.faults);
    check_cuda_backends(index, plan, needs.faults);
}

} // namespace envpack
