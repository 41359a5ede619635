#include "binary/fatbin.hpp"
#include "host/kernel_driver.hpp"
#include "known/drivers.hpp"
#include "known/libraries.hpp"
#include "package/python_source.hpp"
#include "patchers/prefix_scan.hpp"

#include <doctest/doctest.h>
#include <elf.h>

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

TEST_CASE("both forms of /proc/driver/nvidia/version") {
    CHECK(driver_version_in(
              "NVRM version: NVIDIA UNIX x86_64 Kernel Module  384.98  Thu Oct 26\nGCC 4.8.5") == "384.98");
    CHECK(driver_version_in("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  525.60.11  Release") ==
          "525.60.11");
}

TEST_CASE("the runtime is not the driver") {
    CHECK(libraries::is_driver("libcuda.so.1"));
    CHECK_FALSE(libraries::is_driver("libcudart.so.12"));
    CHECK(libraries::is_gpu("libcudart.so.12"));
    CHECK_FALSE(libraries::is_gpu("libnvjpeg.23816019.so.10"));
}

TEST_CASE("an ELF file's headers are not read again for each mention of the prefix") {
    struct Counted : MemorySource {
        using MemorySource::MemorySource;
        mutable size_t reads = 0;
        size_t read_at(uint64_t offset, std::span<char> into) const override {
            ++reads;
            return MemorySource::read_at(offset, into);
        }
    };
    constexpr Elf64_Half headers = 1000;
    constexpr size_t mentions = 1000;
    std::string bytes = bytes_of(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                                            .e_type = ET_DYN,
                                            .e_machine = EM_X86_64,
                                            .e_phnum = headers});
    for (size_t i = 0; i < mentions; ++i) {
        bytes.append("/old/env/lib").push_back('\0');
    }
    const Counted file(bytes);

    CHECK(find_mentions(file, "lib/x.so", {"/old/env"}).has_more);
    CHECK(file.reads > headers);
    CHECK(file.reads < 10 * (headers + mentions));
}

TEST_CASE("only imports that always happen count") {
    CHECK(unconditional_imports(
              "import a.b as c, d  # e\nfrom . import f\nfrom ..g import (h,  # x\n  i as j)\n"
              "try:\n    import k\n'''\nimport l\n'''\nfrom m import *\n") == "a.b d .f ..g ..g.h ..g.i m");
}
