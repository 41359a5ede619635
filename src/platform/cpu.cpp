#include "platform/cpu.hpp"

namespace envpack {

Strings native_cpu_features() {
    Strings features;
    const auto add = [&](const char* name, int present) {
        if (present != 0) {
            features.emplace_back(name);
        }
    };
    add("sse2", __builtin_cpu_supports("sse2"));
    add("sse4_2", __builtin_cpu_supports("sse4.2"));
    add("avx", __builtin_cpu_supports("avx"));
    add("avx2", __builtin_cpu_supports("avx2"));
    add("fma", __builtin_cpu_supports("fma"));
    add("avx512f", __builtin_cpu_supports("avx512f"));
    add("avx512bw", __builtin_cpu_supports("avx512bw"));
    add("avx512vl", __builtin_cpu_supports("avx512vl"));
    return features;
}

} // namespace envpack
