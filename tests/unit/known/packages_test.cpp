#include "known/packages.hpp"

#include <algorithm>
#include <ostream>

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("only protobuf's own modules are sent to protobuf") {
    CHECK(package_of_missing_module("google") == "protobuf");
    CHECK(package_of_missing_module("google.protobuf.internal") == "protobuf");
    CHECK(package_of_missing_module("google.auth") == "google-auth");
    CHECK(package_of_missing_module("google.cloud").empty());
    CHECK(package_of_missing_module("googletrans").empty());
}

TEST_CASE("a package with its module's name is offered for that module, and is no other name for it") {
    CHECK(package_of_missing_module("six") == "six");
    CHECK(package_of_module("six").empty());
    CHECK(package_of_missing_module("numpy._core").empty()); // numpy itself was found
    CHECK(package_of_missing_module("yaml.loader") == "PyYAML");
}

TEST_CASE("a module that Python lacks on Windows gets a hint that holds there") {
    const Platform& windows = *std::ranges::find_if(platforms(), &Platform::is_windows);
    CHECK(contains(remedy_for_missing_module("fcntl", windows), "only on Unix"));
    CHECK(contains(remedy_for_missing_module("_curses", windows), "add windows-curses"));
    CHECK(contains(remedy_for_missing_module("yaml", windows), "add PyYAML"));
    CHECK_FALSE(contains(remedy_for_missing_module("_curses", native_platform()), "windows"));
}
