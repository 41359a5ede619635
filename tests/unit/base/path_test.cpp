#include "base/path.hpp"
#include "base/text.hpp"

#include <filesystem>

#include <doctest/doctest.h>
#include <rapidcheck.h>

using namespace envpack;

TEST_CASE("patterns match as in .gitignore") {
    CHECK(path::matches("**/*.a", "lib/x.a"));
    CHECK(path::matches("*.a", "lib/deep/x.a"));
    CHECK(path::matches("share/doc", "share/doc/x/y"));
    CHECK_FALSE(path::matches("/doc", "share/doc"));
    CHECK_FALSE(path::matches("lib/*.a", "lib/deep/x.a"));
}

TEST_CASE("a safe path stays inside any folder") {
    CHECK(rc::check([] {
        const auto parts = *rc::gen::container<Strings>(
            rc::gen::element<std::string>("a", "..", ".", "", "b c", "...", "/"));
        const std::string path = join(parts, "/").substr(0, *rc::gen::inRange<size_t>(0, 12));
        const std::string reached = (std::filesystem::path("/root/in") / path).lexically_normal().string();
        RC_ASSERT(!path::is_safe(path) || (reached == "/root/in/" + path && !path.empty()));
        if (const auto target = path::follow("x/link", path)) {
            const std::string followed =
                (std::filesystem::path("/root/in/x") / path).lexically_normal().string();
            RC_ASSERT(path::normal(followed) == path::normal("/root/in/" + *target));
            RC_ASSERT(!target->starts_with("../"));
        }
    }));
}
