#include "host/kernel_driver.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("both forms of /proc/driver/nvidia/version") {
    CHECK(driver_version_in(
              "NVRM version: NVIDIA UNIX x86_64 Kernel Module  384.98  Thu Oct 26\nGCC 4.8.5") == "384.98");
    CHECK(driver_version_in("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  525.60.11  Release") ==
          "525.60.11");
}
