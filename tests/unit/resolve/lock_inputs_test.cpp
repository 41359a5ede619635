#include "resolve/lock_inputs.hpp"

#include <doctest/doctest.h>

using namespace envpack;

namespace {

Manifest manifest_with_every_input() {
    Manifest manifest;
    manifest.target = {.subdir = "linux-64", .glibc = "2.17"};
    manifest.conda_packages = {{.name = "tool"}, {.channel = "own", .name = "python"}, {.name = "tool"}};
    manifest.pip.packages = {{.name = "a"}};
    manifest.pip.constraints = {{.name = "b"}};
    manifest.pip.overrides = {{.name = "c"}};
    manifest.pip.flags = {"--pre", "--no-index"};
    manifest.archives = {{.name = "extra"}};
    return manifest;
}

} // namespace

TEST_CASE("each kind of lock input has the key that release 0.1.0 gave it") {
    const std::map<std::string, Strings> expected{
        {"archives", {"extra"}},
        {"conda", {"own::python", "tool"}},
        {"constraints", {"b"}},
        {"overrides", {"c"}},
        {"pip", {"a"}},
        {"pip_flags", {"--pre"}},
        {"target", {"linux-64, glibc 2.17"}},
    };
    CHECK(lock_inputs_of(manifest_with_every_input()).by_key == expected);
}

TEST_CASE("changes to a lock's inputs list what went, and then what came") {
    Manifest manifest = manifest_with_every_input();
    LockInputs old_inputs = lock_inputs_of(manifest);
    old_inputs.by_key["unknown"] = {"x"};
    manifest.pip.packages = {{.name = "tqdm"}};
    manifest.pip.overrides.clear();
    const Strings expected{"overrides: - c", "pip: - a", "unknown: - x", "pip: + tqdm"};
    CHECK(input_changes(old_inputs, lock_inputs_of(manifest)) == expected);
}
