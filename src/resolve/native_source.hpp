#pragma once

#include "resolve/build_context.hpp"
#include "resolve/wheel_tags.hpp"

namespace envpack {

/// The refusal of a source that has native code. It names the nearest version that has a wheel.
Error cannot_compile_for_target(BuildContext& context, const Lock& lock, const PipPin& source);

} // namespace envpack
