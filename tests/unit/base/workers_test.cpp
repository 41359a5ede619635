#include "base/error.hpp"
#include "base/workers.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("nested loops do all their work, and pass on an error") {
    Workers workers(4);
    std::atomic<size_t> sum = 0;
    workers.for_each(10, [&](size_t i) { workers.for_each(10, [&](size_t j) { sum += 10 * i + j; }); });
    CHECK(sum == 4950);
    CHECK_THROWS_AS(
        workers.for_each(50, [](size_t i) { i == 7 ? throw Error(Exit::failure, "seven") : void(); }), Error);
}
