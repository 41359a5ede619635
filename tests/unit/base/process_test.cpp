#include "base/process.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a child gets more input than a pipe holds, and is killed at its timeout") {
    Command cat{.arguments = {"cat"}};
    cat.input.assign(1 << 20, 'x');
    CHECK(run_process(cat).out.size() == cat.input.size());
    Command sleeper{.arguments = {"sleep", "1000"}};
    sleeper.timeout = std::chrono::seconds(1);
    CHECK(run_process(sleeper).timed_out);
}
