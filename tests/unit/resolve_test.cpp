#include "manifest/requirement.hpp"
#include "manifest/user_text.hpp"
#include "manifest/yaml.hpp"
#include "resolve/lock.hpp"
#include "resolve/wheel_tags.hpp"

#include <doctest/doctest.h>

using namespace envpack;
using namespace std::string_literals;

namespace {

std::string canonical(std::string_view text) {
    const Requirement requirement = parse_requirement(text, "/", "f:1");
    return requirement.line(requirement.location);
}

} // namespace

TEST_CASE("text is decoded however it was saved") {
    for (const std::string& bytes : {"a\n\xE4\xB8\xAD"s,
                                     "\xEF\xBB\xBF"
                                     "a\r\n\xE4\xB8\xAD"s,
                                     "a\r\xD6\xD0"s,
                                     "\xFF\xFE"
                                     "a\0\n\0\x2D\x4E"s,
                                     "a\0\n\0\x2D\x4E"s, "\0a\0\n\x4E\x2D"s}) {
        CHECK(decode_text(bytes, "f") == "a\n\xE4\xB8\xAD");
    }
    CHECK(decode_text("caf\xE9\n", "f") == "caf\xC3\xA9\n");
    CHECK_THROWS_AS(decode_text("PK\3\4\0\0\0"s, "f"), Error);
}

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

TEST_CASE("wheels rank as pip ranks them") {
    const WheelTarget target{"3.8.20", false, "2.17"};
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
    CHECK(WheelTarget{"3.7.12", false, "2.17"}.rank("a-1-cp37-cp37m-linux_x86_64.whl").has_value());
}

TEST_CASE("a lock reads back as it was written") {
    Lock lock{{{"pip", {"a>=1 ; os_name == 'x: y'", "null"}}}};
    lock.conda.push_back({{"no", "1.10", "no-1.10-0.conda", sha256("a"), 7, "../channel #1/x"},
                          "0",
                          "c",
                          "noarch",
                          {"b >=1,<2"}});
    lock.pip.push_back({{"p", "1", "", sha256("b")}, PipSource::git, true, "abc123", "python"});
    const Lock read = decode_lock(encode_lock(lock, "linux-64"), "f", "linux-64");
    CHECK(encode_lock(read, "linux-64") == encode_lock(lock, "linux-64"));
    CHECK(read.conda.at(0).version == "1.10");
    CHECK(read.requests == lock.requests);
    CHECK_THROWS_AS(
        decode_lock(replace_all(encode_lock(lock, "linux-64"), "no-1.10-0.conda", "../up"), "f", "linux-64"),
        Error);
    CHECK_THROWS_AS(
        decode_lock(replace_all(encode_lock(lock, "linux-64"), "format: 1", "format: 2"), "f", "linux-64"),
        Error);
}

TEST_CASE("YAML that nests or repeats without bound is refused") {
    CHECK_THROWS_AS(Yaml::parse(std::string(100'000, '['), "f"), Error);
    CHECK_THROWS_AS(Yaml::parse("a: &a [*a]", "f"), Error);
}
