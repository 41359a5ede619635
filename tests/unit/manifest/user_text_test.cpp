#include "manifest/user_text.hpp"

#include <doctest/doctest.h>

using namespace envpack;
using namespace std::string_literals;

TEST_CASE("text is UTF-8, or what its byte order mark says") {
    const std::string expected = "a\n\xE4\xB8\xAD";
    CHECK(decode_text(expected, "f") == expected);
    CHECK(decode_text("a\r\xE4\xB8\xAD", "f") == expected);
    CHECK(decode_text("\xEF\xBB\xBF"s + "a\r\n\xE4\xB8\xAD", "f") == expected);
    CHECK(decode_text("\xFF\xFE"s + "a\0\n\0\x2D\x4E"s, "f") == expected);
    CHECK(decode_text("\xFE\xFF\0a\0\n\x4E\x2D"s, "f") == expected);
    CHECK(decode_text("\xFF\xFE\0\0a\0\0\0\n\0\0\0\x2D\x4E\0\0"s, "f") == expected);
    CHECK(decode_text("\0\0\xFE\xFF\0\0\0a\0\0\0\n\0\0\x4E\x2D"s, "f") == expected);
}

TEST_CASE("no other encoding is guessed") {
    CHECK(decode_text("caf\xE9\n\xD6\xD0", "f") == "caf\xE9\n\xD6\xD0");
    CHECK_THROWS_AS(decode_text("a\0\n\0\x2D\x4E"s, "f"), Error);
    CHECK_THROWS_AS(decode_text("PK\3\4\0\0\0"s, "f"), Error);
    CHECK_THROWS_AS(decode_text("\xFF\xFE\x00\xD8\n\0"s, "f"), Error); // half of a surrogate pair
}
