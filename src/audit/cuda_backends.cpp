#include "audit/cuda_backends.hpp"

#include "audit/needs.hpp"
#include "base/error.hpp"
#include "base/path.hpp"
#include "known/frameworks.hpp"
#include "known/libraries.hpp"
#include "known/packages.hpp"
#include "known/windows.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Null unless the plan has a build of the framework for CUDA.
const PlannedFile* backend_file_of(const Framework& framework, const Plan& plan) {
    if (!framework.cuda_backend) {
        return nullptr;
    }
    for (const PlannedFile& file : plan.files) {
        const auto& elf = file.entry->binary;
        if (elf && !elf->gpu_code.empty() && has(framework.cuda_backend->files, known_name(file))) {
            return &file;
        }
    }
    return nullptr;
}

/// What the file is built for. Its links count before the table, and a version that neither gives is empty.
CudaRelease release_of(const CudaBackend& backend, const PlannedFile& file) {
    const Package& package = *file.package;
    CudaRelease found;
    for (const CudaRelease& release : backend.releases) {
        if (package.kind == PackageKind::wheel && package.name == release.package &&
            compare_versions(package.version, release.from_version) >= 0 &&
            compare_versions(package.version, release.before_version) < 0) {
            found = release;
        }
    }
    for (const auto& needed : file.entry->binary->needed) {
        const std::string name = windows::linux_name(needed);
        const std::optional<CudaPart> part = part_that_numbers(libraries::unversioned(name));
        if (part) {
            std::string& version = *part == CudaPart::cudnn ? found.cudnn : found.cuda;
            version = before(after(name, ".so."), ".");
        }
    }
    return found;
}

/// The libraries that it links, and those that it opens, with as much of their versions as is known.
Strings wanted_libraries(const CudaBackend& backend, const PlannedFile& file, const CudaRelease& release) {
    Strings wanted;
    Strings linked;
    for (const auto& needed : file.entry->binary->needed) {
        const std::string name = windows::linux_name(needed);
        if (libraries::is_gpu(name)) {
            wanted.push_back(name);
            linked.emplace_back(libraries::unversioned(name));
        }
    }
    for (const auto& name : backend.opened) {
        if (has(linked, name)) {
            continue;
        }
        std::string major;
        if (const std::optional<CudaPart> part = part_that_numbers(name)) {
            major = *part == CudaPart::cudnn ? release.cudnn : release.cuda;
        }
        wanted.push_back(major.empty() ? name : fmt::format("{}.{}", name, major));
    }
    return wanted;
}

/// `name` may lack the end of the library's version, or all of it.
bool bundle_has_library(const std::string& name, const Plan& plan) {
    return std::ranges::any_of(plan.files, [&](const PlannedFile& file) {
        const auto& elf = file.entry->binary;
        return elf && (elf->soname == name || elf->soname.starts_with(name + ".")) &&
               !libraries::is_decoy(file.path);
    });
}

Finding falls_back_to_cpu(const Package& package, const CudaRelease& release, const Strings& missing) {
    Strings parts;
    Strings specs;
    for (const auto& name : missing) {
        const bool is_cudnn = part_that_numbers(libraries::unversioned(name)) == CudaPart::cudnn;
        const std::string& version = is_cudnn ? release.cudnn : release.cuda;
        const std::string title = is_cudnn ? "cuDNN" : "CUDA";
        add_unique(parts, std::string(trim(fmt::format("{} {}", title, version))));
        if (version.empty()) {
            add_unique(specs, fmt::format("the {} that it is built for", title));
        } else {
            add_unique(specs, conda_spec_for(is_cudnn ? CudaPart::cudnn : CudaPart::toolkit, version));
        }
    }
    const std::string edit = release.with_cuda.empty()
                                 ? fmt::format("add {} to conda.packages", join(specs, " and "))
                                 : "ask for " + release.with_cuda;
    return {.rule = Rule::cuda_libraries,
            .severity = Severity::warning,
            .message = fmt::format("{} would fall back to the CPU: it needs {}, and the bundle lacks {}",
                                   package.label(), join(parts, " and "), join(missing, ", ")),
            .hint = edit + ", unless the server has those libraries"};
}

} // namespace

bool has_cuda_backend(const Plan& plan) {
    return std::ranges::any_of(frameworks(), [&](const Framework& framework) {
        return backend_file_of(framework, plan) != nullptr;
    });
}

void check_cuda_backends(const Index& index, const Plan& plan, Findings& faults) {
    if (!index.target.has_gpu()) {
        return;
    }
    for (const Framework& framework : frameworks()) {
        const PlannedFile* file = backend_file_of(framework, plan);
        if (file == nullptr) {
            continue;
        }
        const CudaRelease release = release_of(*framework.cuda_backend, *file);
        Strings missing = wanted_libraries(*framework.cuda_backend, *file, release);
        std::erase_if(missing, [&](const std::string& name) { return bundle_has_library(name, plan); });
        if (!missing.empty()) {
            faults.push_back(falls_back_to_cpu(*file->package, release, missing));
        }
    }
}

} // namespace envpack
