#include "audit/needs.hpp"

#include "base/error.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack {
namespace {

void check_compiler(const Index& index, const Plan& plan, Findings& faults) {
    const Strings compilers{"bin/gcc", "bin/cc", "bin/clang", "bin/x86_64-conda-linux-gnu-gcc",
                            "bin/x86_64-conda-linux-gnu-cc"};
    Strings users;
    for (const Package& package : index.packages) {
        append(users, has({"triton", "pytorch-triton", "torchtriton", "deepspeed"}, package.name)
                          ? Strings{package.label()}
                          : Strings());
    }
    if (!users.empty() && std::none_of(compilers.begin(), compilers.end(),
                                       [&](const auto& path) { return plan.find(path) != nullptr; })) {
        faults.push_back(
            {"compiler", Severity::warning,
             fmt::format(
                 "{} compiles code on first use, as under torch.compile, and the bundle has no compiler",
                 join(users, " and ")),
             "if you use that and the server has no gcc, add gcc_linux-64 and gxx_linux-64 to "
             "conda.packages"});
    }
}

/// Before 2.7, PyPI's PyTorch and what is built on it use the old C++ ABI, and conda-forge's the new one.
void check_torch_abi(const Index& index, const Plan& plan, Findings& faults) {
    const auto torch = std::find_if(index.packages.begin(), index.packages.end(), [](const Package& package) {
        return package.name == "pytorch" && !package.build.starts_with("py") &&
               compare_versions(package.version, "2.7") < 0;
    });
    Strings users;
    for (const PlannedFile& file : plan.files) {
        const auto& elf = file.entry->elf;
        if (torch != index.packages.end() && elf && contains(file.package->file, "manylinux") &&
            has(elf->needed, "libtorch_cpu.so")) {
            add_unique(users, file.package->label());
        }
    }
    if (!users.empty()) {
        faults.push_back(
            {"library.version", Severity::warning,
             fmt::format("{} from PyPI will not link with conda-forge's {}, which has another C++ ABI",
                         join_some(users), torch->label()),
             "take all of them from conda, or all from PyPI"});
    }
}

const Package* needs_avx(const Index& index, const Plan& plan) {
    const auto paddle =
        std::find_if(index.packages.begin(), index.packages.end(), [](const Package& package) {
            return has({"paddlepaddle", "paddlepaddle-gpu"}, package.name);
        });
    const bool can_do_without =
        index.python && plan.find(index.python->site_packages + "/paddle/fluid/core_noavx.so") != nullptr;
    return paddle == index.packages.end() || can_do_without ? nullptr : &*paddle;
}

} // namespace

std::string Culprit::describe() const {
    return fmt::format(
        "{} of {}", contains(file->path, "site-packages/") ? after(file->path, "site-packages/") : file->path,
        file->package->label());
}

RuntimeNeeds needs_of(const Index& index, const Plan& plan) {
    RuntimeNeeds needs;
    add_elf_needs(index, plan, needs);
    add_gpu_needs(index, plan, needs);
    check_compiler(index, plan, needs.faults);
    check_torch_abi(index, plan, needs.faults);
    needs.avx = needs_avx(index, plan);
    return needs;
}

} // namespace envpack
