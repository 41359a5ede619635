#include "known/drivers.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("drivers, CUDA and PTX") {
    CHECK(cuda_of_driver("440.33") == "10.2");
    CHECK(cuda_of_driver("570.124.06") == "12.8");
    CHECK(oldest_driver_for("10.2") == "440");
    CHECK(oldest_driver_for("11.8") == "450.80.02");
    CHECK(oldest_driver_for("12.9") == "525");
    CHECK(cuda_of_ptx("6.5") == "10.2");
    CHECK(cuda_of_ptx("8.5") == "12.5");
    CHECK(cuda_of_ptx("9.1") == "13.1");
}
