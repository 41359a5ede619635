#include "base/embedded.hpp"
#include "known/frameworks.hpp"
#include "known/stacks.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("each framework has the check script that its row promises") {
    for (const Framework& framework : frameworks()) {
        CAPTURE(framework.module);
        const std::string_view script = embedded_file(framework.check_script);
        CHECK(contains(script, "class Check:"));
        CHECK(contains(script, "def check_several_gpus(") == framework.multi_gpu_check.has_value());
        CHECK(find_framework(framework.module) == &framework);
    }
}

TEST_CASE("the stacks name only frameworks that have a row") {
    for (const Stack& stack : stacks()) {
        for (const StackBuild& build : stack.builds) {
            CHECK(find_framework(build.framework) != nullptr);
        }
    }
}
