#include "base/text.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

using namespace envpack;

TEST_CASE("versions compare by number") {
    CHECK(compare_versions("2.9", "2.17") < 0);
    CHECK(compare_versions("570.124", "570.26") > 0);
    CHECK(compare_versions("450.80.02", "450.80.2.0") == 0);
}

TEST_CASE("credentials are removed from every URL in a text") {
    CHECK(without_credentials("see https://u:p%40@h.example/t/tok/c and me@h.example") ==
          "see https://h.example/c and me@h.example");
}

TEST_CASE("any bytes survive escaping") {
    CHECK(rc::check([](const std::string& bytes) {
        RC_ASSERT(is_utf8(escape_bytes(bytes)));
        RC_ASSERT(percent_decode(escape_bytes(bytes)) == bytes);
    }));
}
