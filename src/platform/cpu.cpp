#include "platform/cpu.hpp"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

namespace envpack {

Strings native_cpu_features() {
    Strings features;
    const auto add = [&](const char* name, auto present) {
        if (present != 0) {
            features.emplace_back(name);
        }
    };
#ifdef __aarch64__
    add("asimd", getauxval(AT_HWCAP) & HWCAP_ASIMD);
    add("atomics", getauxval(AT_HWCAP) & HWCAP_ATOMICS);
    add("asimddp", getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
    add("sve", getauxval(AT_HWCAP) & HWCAP_SVE);
#else
    add("sse2", __builtin_cpu_supports("sse2"));
    add("sse4_2", __builtin_cpu_supports("sse4.2"));
    add("avx", __builtin_cpu_supports("avx"));
    add("avx2", __builtin_cpu_supports("avx2"));
    add("fma", __builtin_cpu_supports("fma"));
    add("avx512f", __builtin_cpu_supports("avx512f"));
    add("avx512bw", __builtin_cpu_supports("avx512bw"));
    add("avx512vl", __builtin_cpu_supports("avx512vl"));
#endif
    return features;
}

} // namespace envpack
