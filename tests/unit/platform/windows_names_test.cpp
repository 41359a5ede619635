#include "platform/windows_names.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("names that Windows cannot have") {
    for (const char* path : {"aux.py", "a/CON", "a/nul.tar.gz/b", "Com1 .txt", "LPT²", "a.", "a /b", "a?",
                             "a\\b", "c:d", "a\tb", "\xff"}) {
        CHECK_MESSAGE(!windows_objection_to(path).empty(), path);
    }
    for (const char* path : {"auxiliary.py", "a/com10", "a.con", ".hidden", " a", "数据/a b", "50%&!"}) {
        CHECK_MESSAGE(windows_objection_to(path).empty(), path);
    }
}

TEST_CASE("Windows counts a path in UTF-16 units") {
    CHECK(windows_length("a数") == 2);
    CHECK(windows_length("𠀀") == 2);
}
