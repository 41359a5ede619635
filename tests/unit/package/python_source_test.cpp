#include "package/python_source.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("only imports that always happen count") {
    CHECK(unconditional_imports(
              "import a.b as c, d  # e\nfrom . import f\nfrom ..g import (h,  # x\n  i as j)\n"
              "try:\n    import k\n'''\nimport l\n'''\nfrom m import *\n") == "a.b d .f ..g ..g.h ..g.i m");
}
