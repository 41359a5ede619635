#pragma once

#include "manifest/manifest.hpp"
#include "resolve/lock.hpp"

namespace envpack {

/// Whether the user asked for the package, which is otherwise there only as a dependency.
bool is_requested(const CondaPin& pin, const Manifest& manifest);
bool is_requested(const PipPin& pin, const Manifest& manifest);

} // namespace envpack
