#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// The extension modules that importing the index's `checks.imports` is sure to load. An import under `if` or
/// `try` does not count, so an optional part of a package never leads to a refusal. Warns of a module that no
/// package has.
Strings imported_extensions(const Draft& draft, const Plan& plan);

} // namespace envpack
