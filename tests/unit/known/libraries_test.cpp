#include "known/libraries.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("the runtime is not the driver") {
    CHECK(libraries::is_driver("libcuda.so.1"));
    CHECK_FALSE(libraries::is_driver("libcudart.so.12"));
    CHECK(libraries::is_gpu("libcudart.so.12"));
    CHECK_FALSE(libraries::is_gpu("libnvjpeg.23816019.so.10"));
}
