#include "manifest/foreign/poetry_constraint.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("Poetry's carets and tildes become ranges") {
    const auto translated = [](std::string_view text) { return join(poetry_specifiers(text), " or "); };
    CHECK(translated("^3.9") == ">=3.9,<4");
    CHECK(translated("^0.2.3") == ">=0.2.3,<0.3");
    CHECK(translated("^0.0") == ">=0.0,<0.1");
    CHECK(translated("~3.10.2 || 2.7.*") == ">=3.10.2,<3.11 or ==2.7.*");
    CHECK(translated(">= 1.5 <2, !=1.7") == ">=1.5,<2,!=1.7");
    CHECK(translated("*").empty());
}
