#include "known/windows.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a DLL is known by its name on Linux") {
    CHECK(windows::linux_name("cudnn64_7.dll") == "libcudnn.so.7");
    CHECK(windows::linux_name("cudart64_102.dll") == "libcudart.so.10.2");
    CHECK(windows::linux_name("cublas64_11.dll") == "libcublas.so.11");
    CHECK(windows::linux_name("NVCUDA.DLL") == "libcuda.so.1");
    CHECK(windows::linux_name("torch_cuda.dll") == "libtorch_cuda.so");
    CHECK(windows::linux_name("python.exe") == "python.exe");
}

TEST_CASE("the drivers of Windows") {
    CHECK(windows::oldest_driver_for("10.2") == "441.22");
    CHECK(windows::oldest_driver_for("11.8") == "452.39");
    CHECK(windows::oldest_driver_for("12.6") == "528.33");
    CHECK(windows::oldest_driver_for("14.0").empty());
    CHECK(windows::driver_of_file_version("27.21.14.5671") == "456.71");
    CHECK(windows::driver_of_file_version("32.0.15.94") == "500.94");
    CHECK(windows::driver_of_file_version("1.0").empty());
}
