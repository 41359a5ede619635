#include "selfcheck/framework_check.hpp"

#include "base/error.hpp"
#include "selfcheck/python_check.hpp"

namespace envpack {
namespace {

CheckResult on_cpu(const std::string& name, const StepReport& step, const Environment& environment,
                   const Devices& devices) {
    if (step["cpu"] == "right") {
        return {"cpu." + name, CheckStatus::pass,
                fmt::format("{} {}: a forward and backward pass is right", name, step["version"])};
    }
    CheckResult result = python_failure("cpu." + name, step, environment);
    if (step["foreign_api"] == "yes") {
        result = {result.name, CheckStatus::warn,
                  fmt::format("the module {} is not the framework of that name: {}", name, step["error"]),
                  name == "paddle" ? "the package is named paddlepaddle-gpu, not paddle" : ""};
    } else if (devices.absent && contains(result.detail, "libcuda.so.1")) {
        result = {result.name, CheckStatus::skip, "this build needs NVIDIA's driver even on the CPU"};
    } else if (devices.absent && !step["cuda"].empty()) {
        result.status = CheckStatus::warn;
        result.hint = "this build may need NVIDIA's driver even on the CPU; check again on a node with a GPU";
    }
    return result;
}

CheckResult on_gpus(const std::string& name, const StepReport& step, const Environment& environment,
                    const Devices& devices) {
    const std::string check = "gpu." + name;
    if (devices.gpus.empty()) {
        return devices.unavailable(check);
    }
    const size_t right = step.all("right").size();
    if (!step.succeeded()) {
        CheckResult result = python_failure(check, step, environment);
        result.detail =
            (step["device"].empty() ? "" : fmt::format("GPU {}: ", step["device"])) + result.detail;
        return result;
    }
    if (step["cuda"].empty()) {
        return {check, devices.required ? CheckStatus::fail : CheckStatus::warn,
                fmt::format("{} {} is a build for the CPU only", name, step["version"]),
                name == "paddle" ? "ask for paddlepaddle-gpu, and not paddlepaddle"
                                 : "pin a CUDA build of it"};
    }
    if (right < devices.gpus.size()) {
        return {check, CheckStatus::fail,
                fmt::format("{} for CUDA {} finds {} of the driver's {}", name, step["cuda"], right,
                            counted(devices.gpus.size(), "GPU")),
                "the driver may be too old for that CUDA: see `envpack inspect`"};
    }
    return with_libraries({check, CheckStatus::pass,
                           fmt::format("CUDA {}: {} agree with the CPU", step["cuda"],
                                       right == 1 ? "the GPU's results" : counted(right, "GPU"))},
                          step, environment.activation.prefix);
}

/// `run_check` returns normally when it has used only the CPU or one GPU, so its words decide.
CheckResult paddle_on_several(const Environment& environment, const CheckOptions& options, size_t count) {
    const StepReport step = run_python(environment, options, {"paddle-run-check"});
    if (step.succeeded() &&
        contains(step.outcome.out + step.outcome.err, fmt::format("works well on {} GPUs", count))) {
        return {"gpu.paddle.multi", CheckStatus::pass,
                fmt::format("paddle.utils.run_check() works on {} GPUs", count)};
    }
    return {"gpu.paddle.multi", CheckStatus::fail,
            fmt::format("paddle.utils.run_check() does not work on {} GPUs: {}", count,
                        step["error"].empty() ? "it " + step.outcome.summary(8) : step["error"]),
            "Paddle needs NCCL for that: see gpu.nccl, or add nccl to the manifest"};
}

CheckResult together(const Environment& environment, const CheckOptions& options) {
    const std::string name = "frameworks.together";
    const StepReport torch_first = run_python(environment, options, {"import", "torch", "paddle"});
    const StepReport paddle_first = run_python(environment, options, {"import", "paddle", "torch"});
    if (torch_first.succeeded() && paddle_first.succeeded()) {
        return {name, CheckStatus::pass, "torch and paddle import into one process, in either order"};
    }
    CheckResult result = python_failure(name, torch_first.succeeded() ? paddle_first : torch_first, environment);
    result.hint = "use them in separate processes, or choose versions that are built on one CUDA";
    if (torch_first.succeeded() || paddle_first.succeeded()) {
        result.status = CheckStatus::warn;
        result.hint = torch_first.succeeded() ? "import torch before paddle" : "import paddle before torch";
    }
    if (torch_first.outcome.timed_out || paddle_first.outcome.timed_out) {
        result.hint +=
            "; two OpenMP libraries hang like this, so try exclude: [\"**/paddle/libs/libiomp5.so\"]";
    }
    return result;
}

} // namespace

void check_frameworks(const Environment& environment, const CheckOptions& options, const Devices& devices,
                      const Strings& frameworks, CheckResults& results) {
    const auto start = std::chrono::steady_clock::now();
    size_t working = 0;
    for (const auto& name : frameworks) {
        const StepReport step = run_python(environment, options, {"train", name, std::to_string(devices.gpus.size())});
        results.push_back(on_cpu(name, step, environment, devices));
        working += results.back().status == CheckStatus::pass ? 1 : 0;
        results.push_back(on_gpus(name, step, environment, devices));
        if (name == "paddle" && devices.gpus.size() > 1 && step.all("right").size() > 1) {
            results.push_back(paddle_on_several(environment, options, devices.gpus.size()));
        }
    }
    if (working == 2) {
        // Both have just been imported, so a much longer wait means a hang.
        const auto taken = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
        CheckOptions sooner = options;
        sooner.timeout = std::min(options.timeout, std::chrono::seconds(30) + 3 * taken);
        results.push_back(together(environment, sooner));
    }
}

} // namespace envpack
