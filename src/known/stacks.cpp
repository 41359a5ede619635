#include "known/stacks.hpp"

namespace envpack {

// Paddle publishes its builds for CUDA 12 on its own index only.
std::vector<Stack> stacks() {
    return {
        {"12.8", "12.8", "2.28", "3.11", {}, {"2.8.0", {}, {"torch==2.8.0", "numpy"}, "7.0", "12.1"}, {}},
        {"12.4", "12.0", "2.17", "3.11", {}, {"2.5.1", {}, {"torch==2.5.1", "numpy"}, "5.0", "9.0"}, {}},
        {"11.8",
         "11.2",
         "2.17",
         "3.10",
         {"cudatoolkit=11.8", "cudnn=8", "nccl", "numpy<2"},
         {"2.1.2", {"pytorch=2.1.2=cuda*"}, {}, "5.0", "8.9"},
         {"2.6.2", {}, {"paddlepaddle-gpu==2.6.2"}, "6.1", "8.9"},
         true},
        {"10.2",
         "10.2",
         "2.17",
         "3.8",
         {"numpy<1.24"},
         {"1.10.1", {}, {"torch==1.10.1"}, "3.7", "7.5"},
         {"2.3.2", {"cudatoolkit=10.2", "cudnn=7.6.5", "nccl"}, {"paddlepaddle-gpu==2.3.2"}, "3.5", "7.5"}},
        {"",
         "",
         "2.28",
         "3.11",
         {"numpy"},
         {"2.5.1", {"pytorch=2.5.1=cpu*"}},
         {"3.2.2", {}, {"paddlepaddle==3.2.2"}}},
        {"",
         "",
         "2.17",
         "3.11",
         {"numpy<2"},
         {"2.5.1", {"pytorch=2.5.1=cpu*"}},
         {"2.6.2", {}, {"paddlepaddle==2.6.2"}},
         true},
    };
}

} // namespace envpack
