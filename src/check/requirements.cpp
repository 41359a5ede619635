#include "check/requirements.hpp"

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
            {"compiler", Severity::doubt,
             fmt::format(
                 "{} compiles code on first use, as under torch.compile, and the bundle has no compiler",
                 join(users, " and ")),
             "if you use that and the server has no gcc, add gcc_linux-64 and gxx_linux-64 to "
             "conda.packages"});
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

Requirements requirements_of(const Index& index, const Plan& plan) {
    Requirements requirements;
    add_elf_requirements(index, plan, requirements);
    add_gpu_requirements(index, plan, requirements);
    check_compiler(index, plan, requirements.faults);
    requirements.avx = needs_avx(index, plan);
    return requirements;
}

} // namespace envpack
