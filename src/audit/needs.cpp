#include "audit/needs.hpp"

#include "base/error.hpp"
#include "base/path.hpp"
#include "known/packages.hpp"
#include "known/windows.hpp"
#include "platform/layout.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool has_compiler(const Plan& plan, const Platform& platform) {
    const Strings names{"gcc", "cc", "clang", platform.conda_triplet + "-gcc",
                        platform.conda_triplet + "-cc"};
    return std::ranges::any_of(
        names, [&](const auto& name) { return plan.find(platform.layout.program(name)) != nullptr; });
}

void check_compiler(const Index& index, const Plan& plan, Findings& faults) {
    Strings users;
    for (const Package& package : index.packages) {
        if (compiles_on_first_use(package.name)) {
            users.push_back(package.label());
        }
    }
    const Platform& platform = index.target.platform();
    if (users.empty() || has_compiler(plan, platform)) {
        return;
    }
    faults.push_back(
        {.rule = Rule::compiler,
         .severity = Severity::warning,
         .message = fmt::format("{} compiles code on first use, as under {}, and the bundle has no compiler",
                                join(users, " and "), first_use_example),
         .hint = fmt::format(
             "if you use that and the server has no gcc, add gcc_{0} and gxx_{0} to conda.packages",
             platform.subdir)});
}

/// conda-forge's build of the framework, if the bundle has one whose C++ ABI is not that of the wheels.
const Package* build_with_other_abi(const Index& index, const Framework& framework) {
    if (!framework.abi_split) {
        return nullptr;
    }
    const AbiSplit& split = *framework.abi_split;
    for (const Package& package : index.packages) {
        if (package.name == framework.conda_package &&
            !package.build.starts_with(split.makers_build_prefix) &&
            compare_versions(package.version, split.before_version) < 0) {
            return &package;
        }
    }
    return nullptr;
}

void check_abi(const Index& index, const Plan& plan, const Framework& framework, Findings& faults) {
    const Package* build = build_with_other_abi(index, framework);
    if (build == nullptr) {
        return;
    }
    Strings users;
    for (const PlannedFile& file : plan.files) {
        const auto& elf = file.entry->binary;
        if (elf && contains(file.package->file, "manylinux") &&
            has(elf->needed, framework.abi_split->library)) {
            add_unique(users, file.package->label());
        }
    }
    if (!users.empty()) {
        faults.push_back({.rule = Rule::library_version,
                          .severity = Severity::warning,
                          .message = fmt::format(
                              "{} from PyPI will not link with conda-forge's {}, which has another C++ ABI",
                              join_some(users), build->label()),
                          .hint = "take all of them from conda, or all from PyPI"});
    }
}

std::optional<AvxDemand> avx_demand(const Index& index, const Plan& plan) {
    for (const Package& package : index.packages) {
        for (const Framework& framework : frameworks()) {
            if (!framework.avx || !framework.has_package(package.name)) {
                continue;
            }
            const std::string fallback = replace_all(framework.avx->fallback, ".so",
                                                     index.target.platform().is_windows() ? ".pyd" : ".so");
            const bool has_fallback =
                index.python && plan.find(path::join(index.python->site_packages, fallback)) != nullptr;
            if (!has_fallback) {
                return AvxDemand{.package = &package, .remedy = framework.avx->remedy};
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::string Culprit::describe() const {
    return fmt::format("{} of {}", below_site_packages(file->path), file->package->label());
}

std::string_view known_name(const PlannedFile& file) {
    const auto& binary = file.entry->binary;
    return binary && windows::is_library(file.path) && !binary->soname.empty()
               ? std::string_view(binary->soname)
               : path::name(file.path);
}

RuntimeNeeds needs_of(const Index& index, const Plan& plan) {
    RuntimeNeeds needs;
    const Platform& platform = index.target.platform();
    if (platform.is_windows()) {
        add_pe_needs(index, plan, needs);
    } else {
        add_elf_needs(index, plan, needs);
        check_compiler(index, plan, needs.faults);
    }
    add_gpu_needs(index, plan, needs);
    add_driver_needs(index, plan, needs);
    needs.compat = find_cuda_compat(index, plan);
    for (const Framework& framework : frameworks()) {
        check_abi(index, plan, framework, needs.faults);
    }
    if (platform.may_have_avx()) {
        needs.avx = avx_demand(index, plan);
    }
    return needs;
}

} // namespace envpack
