#include "audit/needs.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "known/frameworks.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A framework's own kernels are nearly all of its containers, though NVIDIA's libraries, linked in, may
/// bring PTX for a good part. NVIDIA's own hold many containers for one GPU each, so only next to none is a
/// verdict.
double least_share_of(std::string_view name) {
    for (const Framework& framework : frameworks()) {
        if (has(framework.kernel_libraries, name)) {
            return 0.5;
        }
    }
    return name.starts_with("libcublas.so") || name.starts_with("libcudnn_ops") ||
                   name.starts_with("libcudnn.so.7") || name.starts_with("libnccl.so")
               ? 0.02
               : 0;
}

/// nvcc gives even a source with no kernel one container, for its default GPU. libcufftw has nothing else.
bool is_placeholder(const GpuCode& code) {
    return code.size() == 1 && code.begin()->second <= 2 &&
           has({"sm_30", "sm_35", "sm_50", "sm_52", "sm_75"}, before(code.begin()->first, " zstd"));
}

/// "11.8" from libcudart.so.11.8.89; "12" from libcudart.so.12.
std::string runtime_version(const PlannedFile& file) {
    const std::string_view name = path::name(file.path);
    const std::string_view version = after(name, ".so.");
    const bool runtime = name.starts_with("libcudart") ||
                         (name.starts_with("libcublas.so.") && compare_versions(version, "11") >= 0);
    if (!runtime || file.entry->type != FileType::file || libraries::is_decoy(file.path) ||
        libraries::unversioned(name).empty()) {
        return {};
    }
    return name.starts_with("libcudart") && contains(version, ".") ? major_minor(version)
                                                                   : std::string(before(version, "."));
}

void add_cuda_versions(const Index& index, const Plan& plan, std::vector<CudaDemand>& demands) {
    for (const Package& package : index.packages) {
        if (!package.cuda.empty()) {
            demands.push_back({package.cuda, &package, true});
        }
    }
    const bool stated = !demands.empty();
    for (const PlannedFile& file : plan.files) {
        const std::string version = runtime_version(file);
        const auto same = [&](const CudaDemand& other) {
            return before(other.version, ".") == before(version, ".");
        };
        if (!version.empty() && std::none_of(demands.begin(), demands.end(), same)) {
            demands.push_back({version, file.package, false});
        }
    }
    if (!stated && !demands.empty()) { // if not even the oldest runs, none does
        std::min_element(demands.begin(), demands.end(), [](const auto& a, const auto& b) {
            return compare_versions(a.version, b.version) < 0;
        })->certain = true;
    }
}

/// The major versions in which the bundle has a library.
Strings major_versions_of(const std::string& library, const Plan& plan, const Layout& layout) {
    Strings majors;
    for (const PlannedFile& file : plan.files) {
        const bool is_that_library =
            file.entry->elf && libraries::unversioned(path::name(file.path)) == library;
        if (is_that_library && !libraries::is_decoy(file.path) &&
            !path::within(file.path, layout.library_links)) {
            const std::string_view version = after(file.entry->elf->soname, ".so.");
            add_unique(majors, std::string(before(version, ".")));
        }
    }
    return majors;
}

void check_opened_library(const OpenedLibrary& library, const Package& package, const Strings& majors,
                          Findings& faults) {
    const std::string& version = library.part == CudaPart::toolkit ? package.cuda : package.cudnn;
    if (version.empty() || has(majors, before(version, "."))) {
        return;
    }
    const std::string found = majors.empty() ? "none" : "version " + join(majors, " and ");
    faults.push_back(
        {.rule = Rule::cuda_libraries,
         .severity = Severity::warning,
         .message = fmt::format("{} is built for {} {} and opens {}, but the bundle has {}", package.label(),
                                name_of(library.part), version, library.name, found),
         .hint = fmt::format("add {} to conda.packages, unless the server has it",
                             conda_spec_for(library.part, version))});
}

void check_opened_libraries(const Index& index, const Plan& plan, Findings& faults) {
    for (const Package& package : index.packages) {
        for (const Framework& framework : frameworks()) {
            if (package.cuda.empty() || !framework.has_package(package.name)) {
                continue;
            }
            for (const OpenedLibrary& library : framework.opened_libraries) {
                check_opened_library(library, package,
                                     major_versions_of(library.name, plan, index.target.layout()), faults);
            }
        }
    }
}

} // namespace

void add_gpu_needs(const Index& index, const Plan& plan, RuntimeNeeds& needs) {
    add_cuda_versions(index, plan, needs.cuda);
    std::map<std::string_view, size_t> copies;
    for (const PlannedFile& file : plan.files) {
        if (file.entry->elf && !file.entry->elf->gpu_code.empty() && !libraries::is_decoy(file.path)) {
            const double least_share = least_share_of(path::name(file.path));
            if (least_share == 0 && is_placeholder(file.entry->elf->gpu_code)) {
                continue;
            }
            needs.gpu_libraries.push_back({&file, least_share});
            ++copies[before(path::name(file.path), ".")];
        }
    }
    for (GpuLibrary& library :
         needs.gpu_libraries) { // of two cuBLAS, one may serve a package that is never used
        library.least_share =
            copies[before(path::name(library.file->path), ".")] > 1 && library.least_share < 0.5
                ? 0
                : library.least_share;
    }
    check_opened_libraries(index, plan, needs.faults);
}

} // namespace envpack
