#include "binary/fatbin.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("which code runs on which GPU") {
    const auto runs = [](const char* kind, const char* gpu, const char* cuda = "") {
        return coverage({{kind, 1}}, gpu, cuda).with_ptx == 1;
    };
    CHECK(runs("sm_86", "8.9"));
    CHECK_FALSE(runs("sm_86", "8.0"));
    CHECK_FALSE(runs("sm_80", "9.0"));
    CHECK(runs("ptx_80:7.8", "12.0", "12.8"));
    CHECK_FALSE(runs("ptx_80:8.4", "9.0", "12.3"));
    CHECK(runs("sm_90a", "9.0"));
    CHECK_FALSE(runs("ptx_100a:8.8", "10.3"));
    CHECK(runs("sm_100f zstd", "10.3"));
    CHECK_FALSE(runs("ptx_100f:8.8", "12.0"));
    CHECK(coverage({{"sm_70", 1}, {"sm_80", 3}}, "7.5", "").native == 0.25);
}
