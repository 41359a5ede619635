#include "resolve/pip_failure.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a pip failure lists the conda packages that are in the conflict") {
    PipProblem problem;
    problem.provided = {{.distribution = {.name = "numpy", .version = "1.26"}, .package = "numpy-base"},
                        {.distribution = {.name = "six", .version = "1.16"}, .package = "six"}};

    const PipFailure conflict =
        explain_pip_failure(Manifest(), problem, "No solution found: there is no version of numpy==2.0");
    CHECK(conflict.code() == Exit::usage);
    CHECK(conflict.conda_packages() == Strings{"numpy-base"});

    const PipFailure failed_build = explain_pip_failure(Manifest(), problem, "Failed to build: numpy is old");
    CHECK(failed_build.code() == Exit::failure);
    CHECK(failed_build.conda_packages().empty());
}
