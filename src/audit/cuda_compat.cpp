#include "audit/cuda_compat.hpp"

#include "audit/loader.hpp"
#include "base/path.hpp"
#include "known/cuda_compat.hpp"
#include "known/cuda_libraries.hpp"
#include "known/drivers.hpp"
#include "known/libraries.hpp"

namespace envpack {
namespace {

bool is_compat_libcuda(const PlannedFile& file) {
    return file.entry->binary && libraries::unversioned(path::name(file.path)) == libcuda_name &&
           libraries::is_cuda_compat(file.path) && !contains(file.path, "/stubs/");
}

/// By the library's own note, else by a name such as libcuda.so.575.57.08, and else by its package.
CudaCompat describe_compat(const PlannedFile& libcuda) {
    const BinaryFacts& elf = *libcuda.entry->binary;
    CudaCompat compat{.libcuda = &libcuda, .cuda = elf.compat_cuda, .branches = elf.compat_branches};
    const std::string_view driver = after(path::name(libcuda.path), ".so.");
    if (contains(driver, ".") && !driver.starts_with("1.")) {
        compat.branch = before(driver, ".");
    }
    if (compat.cuda.empty() && !compat.branch.empty()) {
        compat.cuda = newest_cuda_of_driver(driver);
    }
    if (compat.cuda.empty()) {
        compat.cuda = cuda_of_compat_package(libcuda.package->name, libcuda.package->version);
    }
    if (compat.branch.empty() && !compat.cuda.empty()) {
        compat.branch = branch_of_cuda(compat.cuda);
    }
    return compat;
}

} // namespace

std::string CudaCompat::folder() const {
    return std::string(path::parent(libcuda->path));
}

bool CudaCompat::suits(std::string_view kernel_branch) const {
    return compare_versions(kernel_branch, branch) < 0 && (branches.empty() || has(branches, kernel_branch));
}

std::optional<CudaCompat> find_cuda_compat(const Index& index, const Plan& plan) {
    std::optional<CudaCompat> newest;
    for (const PlannedFile& file : plan.files) {
        if (!is_compat_libcuda(file)) {
            continue;
        }
        CudaCompat compat = describe_compat(file);
        if (!compat.branch.empty() && (!newest || compare_versions(compat.branch, newest->branch) > 0)) {
            newest = std::move(compat);
        }
    }
    if (newest) {
        newest->is_active = plan.find(compat_switch_path(index.target.layout())) != nullptr ||
                            has(library_path_of(index), newest->folder());
    }
    return newest;
}

std::string compat_switch_path(const Layout& layout) {
    return path::join(layout.library_links, "cuda-compat.sh");
}

} // namespace envpack
