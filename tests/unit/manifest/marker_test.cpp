#include "base/error.hpp"
#include "manifest/marker.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a marker is read for the target's Python and the selection") {
    const MarkerEnvironment environment{
        .platform = &native_platform(), .python = "3.10.4", .extras = {"big-gpu"}, .groups = {"train"}};
    const auto holds = [&](std::string_view marker) { return marker_holds(marker, environment, "a:1"); };
    CHECK(holds("python_version > '3.9'"));
    CHECK(holds("python_full_version == '3.10.*' and '3.8' <= python_version"));
    CHECK(holds("os_name == 'posix' or os_name == 'nt' and python_version < '3'"));
    CHECK_FALSE(holds("(os_name == 'posix' or os_name == 'nt') and python_version < '3'"));
    CHECK(holds("sys.platform==\"linux\" and 'win' not in sys_platform"));
    CHECK(holds("extra == 'Big_GPU' and 'train' in dependency_groups and 'cpu' not in extras"));
    CHECK_FALSE(holds("extra != 'big-gpu'"));
    for (const char* malformed : {"os_name", "os_name = 'a'", "(os_name == 'a'", "name == 'a'", "'a"}) {
        CHECK_THROWS_AS(holds(malformed), Error);
    }
    CHECK_THROWS_AS(holds(std::string(100000, '(')), Error);
}
