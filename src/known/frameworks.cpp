#include "known/frameworks.hpp"

namespace envpack {

const std::vector<Framework>& frameworks() {
    static const std::vector<Framework> rows{
        {
            .module = "torch",
            .title = "PyTorch",
            .other_names = {"pytorch"},
            .is_in_starter = true,
            .gpu_package = "torch",
            .conda_package = "pytorch",
            .version_files = {"torch/version.py"},
            .core_modules = {"_C"},
            .kernel_libraries = {"libtorch_cuda.so", "libtorch_cuda_cu.so"},
            .abi_split =
                AbiSplit{.before_version = "2.7", .library = "libtorch_cpu.so", .makers_build_prefix = "py"},
            .check_script = "torch_check.py",
            .cpu_build_remedy = "pin a CUDA build of it",
        },
        {
            .module = "paddle",
            .title = "Paddle",
            .other_names = {"paddlepaddle"},
            .is_in_starter = true,
            .gpu_package = "paddlepaddle-gpu",
            .cpu_package = "paddlepaddle",
            .package_stem = "paddlepaddle",
            .own_index_mark = ".post",
            .toolkits = {"paddlenlp", "paddleocr", "paddlehub", "paddleseg", "paddleclas", "paddledet",
                         "paddlespeech", "paddleslim", "paddlex"},
            .namesake_advice = "the package paddle is unrelated to PaddlePaddle; write paddlepaddle-gpu, or "
                               "paddlepaddle for the CPU",
            .version_files = {"paddle/version.py", "paddle/version/__init__.py"},
            .core_modules = {"base/libpaddle", "fluid/libpaddle", "fluid/core_avx"},
            .kernel_libraries = {"core_avx.so", "core_noavx.so", "libpaddle.so", "libphi.so", "libphi_gpu.so",
                                 "libphi_kernel_gpu.so"},
            .opened_libraries = {{.name = "libcublas.so", .part = CudaPart::toolkit},
                                 {.name = "libcudnn.so", .part = CudaPart::cudnn}},
            .avx = AvxNeed{.fallback = "paddle/fluid/core_noavx.so",
                           .remedy = "use one of Paddle's noavx wheels, up to 2.4"},
            .own_openmp = "**/paddle/libs/libiomp5.so",
            .check_script = "paddle_check.py",
            .multi_gpu_check =
                MultiGpuCheck{.title = "paddle.utils.run_check()",
                              .success = "works well on {} GPUs",
                              .remedy =
                                  "Paddle needs NCCL for that: see gpu.nccl, or add nccl to the manifest"},
            .cpu_build_remedy = "ask for paddlepaddle-gpu, and not paddlepaddle",
        },
    };
    return rows;
}

bool Framework::is_pypi_package(std::string_view name) const {
    return !name.empty() && (name == gpu_package || name == cpu_package);
}

bool Framework::has_package(std::string_view name) const {
    return is_pypi_package(name) || (!name.empty() && name == conda_package);
}

bool Framework::has_build_named(std::string_view name) const {
    return has_package(name) || (!package_stem.empty() && name.starts_with(package_stem));
}

const Framework* find_framework(std::string_view module) {
    for (const Framework& framework : frameworks()) {
        if (framework.module == module) {
            return &framework;
        }
    }
    return nullptr;
}

} // namespace envpack
