#include "known/stacks.hpp"

namespace envpack {
namespace {

std::vector<Stack> new_torch_stacks() {
    return {
        {
            .cuda = "13.0",
            .driver_cuda = "13.0",
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "torch",
                        .version = "2.14.1",
                        .pip = {"torch==2.14.1", "numpy"},
                        .oldest_gpu = "7.5",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "12.8",
            .driver_cuda = "12.8",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.8.0",
                        .pip = {"torch==2.8.0", "numpy"},
                        .oldest_gpu = "7.0",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "12.4",
            .driver_cuda = "12.0",
            .glibc = "2.17",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.5.1",
                        .pip = {"torch==2.5.1", "numpy"},
                        .oldest_gpu = "5.0",
                        .newest_gpu = "9.0"}},
        },
    };
}

std::vector<Stack> cuda_11_stacks() {
    return {
        {
            .cuda = "11.8",
            .driver_cuda = "11.2",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.7.1",
                        .pip = {"torch==2.7.1+cu118", "numpy"},
                        .makers_cuda = "11.8",
                        .oldest_gpu = "5.0",
                        .newest_gpu = "9.0"}},
        },
        {
            .cuda = "11.8",
            .driver_cuda = "11.2",
            .glibc = "2.17",
            .python = "3.10",
            .conda = {"cudatoolkit=11.8", "cudnn=8", "nccl", "numpy<2"},
            .builds = {{.framework = "torch",
                        .version = "2.1.2",
                        .conda = {"pytorch=2.1.2=cuda*"},
                        .oldest_gpu = "5.0",
                        .newest_gpu = "8.9"},
                       {.framework = "paddle",
                        .version = "2.6.2",
                        .pip = {"paddlepaddle-gpu==2.6.2"},
                        .oldest_gpu = "6.1",
                        .newest_gpu = "8.9"}},
            .openmp_clashes = true,
        },
        {
            .cuda = "11.8",
            .driver_cuda = "11.8",
            .glibc = "2.17",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.5.1",
                        .pip = {"torch==2.5.1+cu118", "numpy"},
                        .makers_cuda = "11.8",
                        .oldest_gpu = "5.0",
                        .newest_gpu = "9.0"}},
        },
    };
}

// Paddle publishes its builds for CUDA 12 on its own index only.
std::vector<Stack> new_paddle_stacks() {
    return {
        {
            .cuda = "12.9",
            .driver_cuda = "12.8",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "paddle",
                        .version = "3.3.1",
                        .pip = {"paddlepaddle-gpu==3.3.1"},
                        .makers_cuda = "12.9",
                        .oldest_gpu = "7.5",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "12.6",
            .driver_cuda = "12.0",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "paddle",
                        .version = "3.3.1",
                        .pip = {"paddlepaddle-gpu==3.3.1"},
                        .makers_cuda = "12.6",
                        .oldest_gpu = "7.0",
                        .newest_gpu = "9.0"}},
        },
        {
            .cuda = "12.6",
            .driver_cuda = "12.0",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.7.1",
                        .pip = {"torch==2.7.1", "numpy"},
                        .oldest_gpu = "5.0",
                        .newest_gpu = "9.0"},
                       {.framework = "paddle",
                        .version = "3.3.1",
                        .pip = {"paddlepaddle-gpu==3.3.1"},
                        .makers_cuda = "12.6",
                        .oldest_gpu = "7.0",
                        .newest_gpu = "9.0"}},
            .overrides = {"nvidia-nccl-cu12==2.26.2"},
        },
    };
}

std::vector<Stack> oldest_stacks() {
    return {
        {
            .cuda = "10.2",
            .driver_cuda = "10.2",
            .glibc = "2.17",
            .python = "3.8",
            .conda = {"numpy<1.24"},
            .builds = {{.framework = "torch",
                        .version = "1.10.1",
                        .pip = {"torch==1.10.1"},
                        .oldest_gpu = "3.7",
                        .newest_gpu = "7.5"},
                       {.framework = "paddle",
                        .version = "2.3.2",
                        .conda = {"cudatoolkit=10.2", "cudnn=7.6.5", "nccl"},
                        .pip = {"paddlepaddle-gpu==2.3.2"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "7.5"}},
        },
        {
            .cuda = "11.2",
            .driver_cuda = "11.2",
            .glibc = "2.17",
            .python = "3.8",
            .conda = {"cudnn=8.4", "numpy<1.24"}, // cuDNN 8.9 has no code for Kepler
            .builds = {{.framework = "torch",
                        .version = "1.11.0",
                        .conda = {"pytorch=1.11.0=cuda112*"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "3.5"}},
        },
        {
            .cuda = "10.2",
            .driver_cuda = "10.2",
            .glibc = "2.17",
            .python = "3.8",
            .conda = {"cudatoolkit=10.2", "cudnn=7.6.5", "nccl", "numpy<1.24"},
            .builds = {{.framework = "torch",
                        .version = "1.6.0",
                        .conda = {"pytorch=1.6.0=cuda102*"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "7.5"},
                       {.framework = "paddle",
                        .version = "2.3.2",
                        .pip = {"paddlepaddle-gpu==2.3.2"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "7.5"}},
            .openmp_clashes = true,
        },
    };
}

std::vector<Stack> other_frameworks_stacks() {
    return {
        {
            .cuda = "12",
            .driver_cuda = "12.0",
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "jax",
                        .version = "0.10.2",
                        .pip = {"jax[cuda12]==0.10.2"},
                        .oldest_gpu = "5.2",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "12",
            .driver_cuda = "12.0",
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "tensorflow",
                        .version = "2.22.1",
                        .pip = {"tensorflow[and-cuda]==2.22.1"},
                        .oldest_gpu = "6.0",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "12",
            .driver_cuda = "12.0",
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "onnxruntime",
                        .version = "1.23.2",
                        .pip = {"onnxruntime-gpu[cuda,cudnn]==1.23.2"},
                        .oldest_gpu = "6.0",
                        .newest_gpu = "12.1"}},
        },
        {
            .cuda = "11.2",
            .driver_cuda = "11.2",
            .glibc = "2.18",
            .python = "3.10",
            .conda = {"cudatoolkit=11.2", "cudnn=8.1", "numpy<2"},
            .builds = {{.framework = "tensorflow",
                        .version = "2.11.1",
                        .pip = {"tensorflow==2.11.1"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "8.9"}},
        },
        {
            .cuda = "11.8",
            .driver_cuda = "11.2",
            .glibc = "2.28",
            .python = "3.11",
            .conda = {"cudatoolkit=11.8", "cudnn=8", "numpy<2"},
            .builds = {{.framework = "onnxruntime",
                        .version = "1.17.1",
                        .pip = {"onnxruntime-gpu==1.17.1"},
                        .oldest_gpu = "5.2",
                        .newest_gpu = "8.9"}},
        },
    };
}

std::vector<Stack> cpu_stacks() {
    return {
        {
            .glibc = "2.28",
            .python = "3.11",
            .conda = {"numpy"},
            .builds = {{.framework = "torch", .version = "2.5.1", .conda = {"pytorch=2.5.1=cpu*"}},
                       {.framework = "paddle", .version = "3.2.2", .pip = {"paddlepaddle==3.2.2"}}},
            .openmp_clashes = true,
        },
        {
            .glibc = "2.17",
            .python = "3.11",
            .conda = {"numpy<2"},
            .builds = {{.framework = "torch", .version = "2.5.1", .conda = {"pytorch=2.5.1=cpu*"}},
                       {.framework = "paddle", .version = "2.6.2", .pip = {"paddlepaddle==2.6.2"}}},
            .openmp_clashes = true,
        },
        {
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "jax", .version = "0.10.2", .pip = {"jax==0.10.2"}},
                       {.framework = "tensorflow", .version = "2.22.1", .pip = {"tensorflow-cpu==2.22.1"}},
                       {.framework = "onnxruntime", .version = "1.32.0", .pip = {"onnxruntime==1.32.0"}}},
        },
    };
}

// PyPI's PyTorch for Arm has CUDA from 2.11 on.
std::vector<Stack> arm_stacks() {
    return {
        {
            .platform = "linux-aarch64",
            .cuda = "13.0",
            .driver_cuda = "13.0",
            .glibc = "2.28",
            .python = "3.12",
            .builds = {{.framework = "torch",
                        .version = "2.14.1",
                        .pip = {"torch==2.14.1", "numpy"},
                        .oldest_gpu = "8.0",
                        .newest_gpu = "12.1"}},
        },
        {
            .platform = "linux-aarch64",
            .glibc = "2.28",
            .python = "3.11",
            .builds = {{.framework = "torch", .version = "2.6.0", .pip = {"torch==2.6.0", "numpy"}},
                       {.framework = "paddle", .version = "3.2.2", .pip = {"paddlepaddle==3.2.2"}}},
        },
    };
}

// PyPI's PyTorch for Windows is for the CPU.
std::vector<Stack> windows_stacks() {
    return {
        {
            .platform = "win-64",
            .cuda = "12.6",
            .driver_cuda = "12.0",
            .python = "3.11",
            .builds = {{.framework = "torch",
                        .version = "2.7.1",
                        .pip = {"torch==2.7.1+cu126", "numpy"},
                        .makers_cuda = "12.6",
                        .oldest_gpu = "5.0",
                        .newest_gpu = "9.0"}},
        },
        {
            .platform = "win-64",
            .cuda = "10.2",
            .driver_cuda = "10.2",
            .python = "3.7",
            .conda = {"cudatoolkit=10.2", "cudnn=7.6", "vcomp14"},
            .builds = {{.framework = "paddle",
                        .version = "2.4.2",
                        .pip = {"paddlepaddle-gpu==2.4.2"},
                        .oldest_gpu = "3.5",
                        .newest_gpu = "7.5"}},
        },
        {
            .platform = "win-64",
            .python = "3.8",
            .conda = {"vcomp14"},
            .builds = {{.framework = "torch", .version = "2.4.1", .pip = {"torch==2.4.1", "numpy"}},
                       {.framework = "paddle", .version = "2.6.2", .pip = {"paddlepaddle==2.6.2"}}},
        },
    };
}

} // namespace

std::vector<Stack> stacks() {
    std::vector<Stack> all;
    for (const auto& some : {new_torch_stacks(), cuda_11_stacks(), new_paddle_stacks(), oldest_stacks(),
                             other_frameworks_stacks(), cpu_stacks(), arm_stacks(), windows_stacks()}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

} // namespace envpack
