#include "manifest/yaml.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("YAML that nests or repeats without bound is refused") {
    CHECK_THROWS_AS(Yaml::parse(std::string(100'000, '['), "f"), Error);
    CHECK_THROWS_AS(Yaml::parse("a: &a [*a]", "f"), Error);
}

TEST_CASE("JSON keeps its numbers as they were written, and its surrogate pairs") {
    const auto json =
        Yaml::parse_json(R"({"glibc": 2.30, "gpus": [7.5, "8.0"], "name": "\ud83d\ude80"})", "f");
    REQUIRE(json.has_value());
    CHECK((*json)["glibc"].text() == "2.30");
    CHECK((*json)["gpus"].texts() == Strings{"7.5", "8.0"});
    CHECK((*json)["name"].text() == "\xF0\x9F\x9A\x80");
    CHECK(Yaml::parse_json("{\n\"a\": 1\n,\n\"b\": 2\n}", "f").value()["b"].origin() == "f:4");
    CHECK_FALSE(Yaml::parse_json("glibc: 2.17", "f").has_value());
    CHECK_FALSE(Yaml::parse_json(R"({"a": 1, "a": 2})", "f").has_value());
    CHECK_FALSE(Yaml::parse_json(std::string(100'000, '['), "f").has_value());
}
