#include "base/windows_command_line.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("an argument for a program on Windows") {
    CHECK(quote_for_windows(R"(C:\a\)") == R"(C:\a\)");
    CHECK(quote_for_windows("") == R"("")");
    CHECK(quote_for_windows(R"(C:\a b\)") == R"("C:\a b\\")");
    CHECK(quote_for_windows(R"(a\"b)") == R"("a\\\"b")");
}

TEST_CASE("an argument for a batch file") {
    CHECK(quote_for_cmd(R"(C:\a.bat)") == R"(C:\a.bat)");
    CHECK(quote_for_cmd("a&b") == R"("a&b")");
    for (const char* word : {"%PATH%", "a!", "a\"", "a\nb"}) {
        CHECK_FALSE(quote_for_cmd(word));
    }
}
