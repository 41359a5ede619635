#include "base/error.hpp"
#include "manifest/requirement.hpp"

#include <doctest/doctest.h>

using namespace envpack;

namespace {

std::string canonical(std::string_view text) {
    const Requirement requirement = parse_requirement(text, "/", "f:1");
    return requirement.line(requirement.location);
}

} // namespace

TEST_CASE("a requirement's spelling makes no difference") {
    CHECK(canonical("Typing_Extensions == 4.0.1") == "typing-extensions==4.0.1");
    CHECK(canonical("a [Y, x] (>=1, <2);python_version  < \"3.9\"") ==
          "a[x,y]<2,>=1 ; python_version < '3.9'");
    CHECK(canonical("torch==1.10.1+CU102") == "torch==1.10.1+cu102");
    CHECK(canonical("a@https://h.example/a;b.whl ; os_name=='posix'") ==
          "a @ https://h.example/a;b.whl ; os_name=='posix'");
    CHECK(canonical("git+https://h.example/r.git@v1#egg=My_Name") ==
          "my-name @ git+https://h.example/r.git@v1#egg=My_Name");
    for (const char* wrong : {"a=1", "a==", "a b", "==1", "a==1 b==2", "a==3.x", "-e .", "a --no-deps",
                              "./absent", "${unclosed/x"}) {
        CHECK_THROWS_AS(canonical(wrong), Error);
    }
}

TEST_CASE("a conda request keeps only the blank before its build") {
    CHECK(parse_match_spec("NumPy == 1.26", "").spec() == "numpy==1.26");
    CHECK(parse_match_spec("numpy >= 1.2 , < 2", "").spec() == "numpy>=1.2,<2");
    CHECK(parse_match_spec("pytorch  1.10.*  cuda*", "").spec() == "pytorch 1.10.* cuda*");
    CHECK(parse_match_spec("Paddle::paddlepaddle-gpu", "").channel == "Paddle");
    CHECK_THROWS_AS(parse_match_spec("--help", ""), Error);
    CHECK_THROWS_AS(parse_match_spec("a[extras=b]", ""), Error);
}
