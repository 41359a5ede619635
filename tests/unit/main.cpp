#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdlib>

#include <doctest/doctest.h>

int main(int count, char** arguments) {
    setenv("RC_PARAMS", "seed=20261225 max_success=200", 0); // set it to try other seeds
    return doctest::Context(count, arguments).run();
}
