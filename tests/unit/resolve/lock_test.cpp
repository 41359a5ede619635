#include "base/error.hpp"
#include "resolve/lock.hpp"

#include <doctest/doctest.h>

using namespace envpack;

namespace {

/// Its values are those that YAML would misread if they were not quoted.
Lock awkward_lock() {
    CondaPin conda;
    conda.name = "no";
    conda.version = "1.10";
    conda.file = "no-1.10-0.conda";
    conda.sha256 = sha256("a");
    conda.size = 7;
    conda.url = "../channel #1/x";
    conda.build = "0";
    conda.channel = "c";
    conda.subdir = "noarch";
    conda.depends = {"b >=1,<2"};

    PipPin pip;
    pip.name = "p";
    pip.version = "1";
    pip.sha256 = sha256("b");
    pip.source = PipSource::git;
    pip.direct = true;
    pip.commit = "abc123";
    pip.subdirectory = "python";

    Lock lock{.conda = {conda}, .pip = {pip}};
    lock.inputs.set(InputKind::pip, {"a>=1 ; os_name == 'x: y'", "null"});
    return lock;
}

} // namespace

TEST_CASE("a lock reads back as it was written") {
    const Lock lock = awkward_lock();
    const std::string text = encode_lock(lock, "linux-64");
    const Lock read = decode_lock(text, "f", "linux-64");
    CHECK(encode_lock(read, "linux-64") == text);
    CHECK(read.conda.at(0).version == "1.10");
    CHECK(read.inputs == lock.inputs);
    CHECK_THROWS_AS(decode_lock(replace_all(text, "no-1.10-0.conda", "../up"), "f", "linux-64"), Error);
    CHECK_THROWS_AS(decode_lock(replace_all(text, "format: 1", "format: 2"), "f", "linux-64"), Error);
}

// These lines are in released locks. If one changes, every such lock becomes stale.
TEST_CASE("a lock's target line is as release 0.1.0 wrote it") {
    CHECK(lock_target_line({.subdir = "linux-64", .glibc = "2.17"}) == "linux-64, glibc 2.17");
    CHECK(lock_target_line({.subdir = "linux-64", .glibc = "2.28", .driver_cuda = "12.2"}) ==
          "linux-64, glibc 2.28, CUDA up to 12.2");
    CHECK(lock_target_line({.subdir = "linux-64", .glibc = "2.28", .gpus = {"8.0"}}) ==
          "linux-64, glibc 2.28, compute capability 8.0");

    const Target full{.subdir = "linux-64",
                      .glibc = "2.28",
                      .driver = "535.104.05",
                      .driver_cuda = "12.2",
                      .gpus = {"7.0", "8.0", "9.0"},
                      .cpu_features = {"avx"}};
    CHECK(lock_target_line(full) ==
          "linux-64, glibc 2.28, driver 535.104.05, CUDA up to 12.2, compute capability 7.0 and 8.0 and 9.0");
}
