#include "resolve/wheel_tags.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("wheels rank as pip ranks them") {
    const WheelTarget target{.python = "3.8.20", .glibc = "2.17"};
    const Strings best_first{"a-1-2-cp38-cp38-manylinux2014_x86_64.whl",
                             "a-1-cp38-cp38-manylinux_2_17_x86_64.whl",
                             "a-1-cp38-cp38-manylinux1_x86_64.whl",
                             "a-1-cp38-cp38-linux_x86_64.whl",
                             "a-1-cp36-abi3-manylinux1_x86_64.whl",
                             "a-1-py3-none-manylinux1_x86_64.whl",
                             "a-1-py2.py3-none-any.whl"};
    for (size_t i = 0; i + 2 < best_first.size(); ++i) {
        REQUIRE(target.rank(best_first[i + 1]).has_value());
        CHECK((target.rank(best_first[i + 1]) < target.rank(best_first[i + 2])));
    }
    CHECK((target.rank("a-1-2-py3-none-any.whl") < target.rank("a-1-py3-none-any.whl")));
    for (const char* unfit : {"a-1-cp38-cp38-manylinux_2_28_x86_64.whl", "a-1-cp39-abi3-linux_x86_64.whl",
                              "a-1-py2-none-any.whl", "a-1-cp38-cp38-musllinux_1_1_x86_64.whl",
                              "a-1-cp38-cp38-manylinux2014_aarch64.whl", "a-1.tar.gz"}) {
        CHECK_FALSE(target.rank(unfit).has_value());
    }
    const WheelTarget older{.python = "3.7.12", .glibc = "2.17"};
    CHECK(older.rank("a-1-cp37-cp37m-linux_x86_64.whl").has_value());
}

TEST_CASE("wheel tags and uv's platform follow the target's machine") {
    const WheelTarget target{.python = "3.11.9", .glibc = "2.30", .platform = find_platform("linux-aarch64")};
    CHECK(target.rank("a-1-cp311-cp311-manylinux2014_aarch64.whl").has_value());
    CHECK_FALSE(target.rank("a-1-cp311-cp311-manylinux2014_x86_64.whl").has_value());
    CHECK(target.uv_platform() == "aarch64-manylinux_2_31");
}
