#include "base/error.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/workers.hpp"

#include <filesystem>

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

TEST_CASE("any bytes survive escaping") {
    CHECK(rc::check([](const std::string& bytes) {
        RC_ASSERT(is_utf8(escape_bytes(bytes)));
        RC_ASSERT(percent_decode(escape_bytes(bytes)) == bytes);
    }));
}

TEST_CASE("nested loops do all their work, and pass on an error") {
    Workers workers(4);
    std::atomic<size_t> sum = 0;
    workers.for_each(10, [&](size_t i) { workers.for_each(10, [&](size_t j) { sum += 10 * i + j; }); });
    CHECK(sum == 4950);
    CHECK_THROWS_AS(
        workers.for_each(50, [](size_t i) { i == 7 ? throw Error(Exit::failure, "seven") : void(); }), Error);
}

TEST_CASE("a child gets more input than a pipe holds, and is killed at its timeout") {
    Command cat{{"cat"}};
    cat.input.assign(1 << 20, 'x');
    CHECK(run_process(cat).out.size() == cat.input.size());
    Command sleeper{{"sleep", "1000"}};
    sleeper.timeout = std::chrono::seconds(1);
    CHECK(run_process(sleeper).timed_out);
}
