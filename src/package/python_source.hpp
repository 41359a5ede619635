#pragma once

#include "base/text.hpp"

namespace envpack {

/// What a build learns from Python files without running them.

/// The modules that a source imports whatever happens: those of statements in its first column. Relative
/// names keep their dots, and `from a import b` gives both "a" and "a.b". They are joined with blanks.
std::string unconditional_imports(std::string_view source);

/// The version in a line such as `cuda_version = '11.8'`, for the first of `names` that has one.
std::string assigned_version(std::string_view source, const Strings& names);

} // namespace envpack
