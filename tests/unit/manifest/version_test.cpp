#include "manifest/version.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("versions are ordered as PEP 440 says") {
    const Strings ascending =
        words("0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0a1.post1 1.0b2 1.0rc1 1.0 1.0.post1.dev1 "
              "1.0.post1 1.0.1 1.10 2024.1 1!0.1");
    for (size_t i = 0; i + 1 < ascending.size(); ++i) {
        CAPTURE(ascending[i]);
        CHECK(is_older(ascending[i], ascending[i + 1]));
        CHECK_FALSE(is_older(ascending[i + 1], ascending[i]));
    }
    CHECK((PipVersion::parse("V1.0.0-RC.1") == PipVersion::parse("1c1")));
    CHECK((PipVersion::parse("1.0-2") == PipVersion::parse("1.post2")));
    for (const char* text : {"", "a", "1..2", "1.0x", "2024a.b"}) {
        CHECK_FALSE(PipVersion::parse(text).has_value());
    }
}

TEST_CASE("a version meets the clauses that pip says it does") {
    for (const char* specifier :
         {"", "==2.7.1", "==2.7.*", "~=2.5", ">= 2, != 2.6.*", "==2.7.1+cu118", "<2.8"}) {
        CHECK(version_meets("2.7.1+cu118", specifier));
    }
    for (const char* specifier : {"==2.7", "~=2.5.0", "!=2.7.1", "==2.7.1+cpu", ">2.7.1", "2.7.1", "<x"}) {
        CHECK_FALSE(version_meets("2.7.1+cu118", specifier));
    }
    CHECK_FALSE(version_meets("3.0rc1", "<3"));
    CHECK_FALSE(version_meets("3.0.post1", ">3"));
}
