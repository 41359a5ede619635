#include "manifest/yaml.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("YAML that nests or repeats without bound is refused") {
    CHECK_THROWS_AS(Yaml::parse(std::string(100'000, '['), "f"), Error);
    CHECK_THROWS_AS(Yaml::parse("a: &a [*a]", "f"), Error);
}

TEST_CASE("a stray comma in YAML is an error at its line") {
    CHECK_THROWS_AS(Yaml::parse(", name: a\n", "f"), Error);
    CHECK_THROWS_WITH_AS(Yaml::parse("{name: a}\n,\n", "f"), doctest::Contains("f:2"), Error);
    CHECK(Yaml::parse("---\n---\nname: a\n---\n", "f")["name"].text() == "a");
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

TEST_CASE("a letter outside TOML's strings is an error, and never white space") {
    for (const std::string letter : {"é", "я", "、", "あ", "型"}) {
        CHECK_THROWS_AS(Yaml::parse_toml("key" + letter + " = 1\n", "a.toml"), Error);
        CHECK_THROWS_AS(Yaml::parse_toml("key = " + letter + "1\n", "a.toml"), Error);
        const std::string continued = "key = \"\"\"\\\n  " + letter + "\"\"\"\n";
        CHECK(Yaml::parse_toml(continued, "a.toml")["key"].text() == letter);
    }
}

TEST_CASE("a TOML table whose name starts badly is an error") {
    for (const char* text : {"[.tool]\n", "[[`packages]]\n", "[=]\n", "[é]\n"}) {
        CHECK_THROWS_AS(Yaml::parse_toml(text, "a.toml"), Error);
    }
}
