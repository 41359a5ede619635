#include "binary/nvidia_marks.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("NCCL's version is found among its other strings") {
    const auto version_in = [](std::string_view lines) {
        return nccl_version_in(replace_all(lines, "\n", nul));
    };
    CHECK(version_in("NCCL version mismatch %s\nNCCL version 2.28.9+cuda13.0\nmore") == "2.28.9+cuda13.0");
    CHECK(version_in("NCCL version 2.28.9 compiled with CUDA 13.0\n").empty());
    CHECK(version_in("NCCL version 2.\xff+cuda13\nNCCL version ").empty());
}

TEST_CASE("cuda-compat's note is read, and a damaged one is passed over") {
    const auto facts_of = [](const std::string& json) {
        BinaryFacts facts;
        read_compat_note("head NVIDIA Corporation" + std::string(nul) + json + std::string(nul), facts);
        return facts;
    };
    const BinaryFacts facts = facts_of(R"({"format":1,"CUDA version":"13.2","driver":[535,"x;",570]})");
    CHECK(facts.compat_cuda == "13.2");
    CHECK(facts.compat_branches == Strings{"535", "570"});
    for (const char* damaged : {"", "{", "[]", R"({"CUDA version":13})", R"({"CUDA version":"a b"})"}) {
        CHECK(facts_of(damaged) == BinaryFacts());
    }
}
