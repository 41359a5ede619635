#pragma once

#include "resolve/build_context.hpp"
#include "resolve/wheel_tags.hpp"

/// What a lock needs when the target's programs do not run on the build machine.
namespace envpack {

/// The pins for `Lock::builder_python`. `old` is kept if it has the right version. There are none if the
/// target is this platform or has no Python, or if no channel has that Python for this machine.
std::vector<CondaPin> builder_python_for(BuildContext& context, const Lock& lock,
                                         const std::vector<CondaPin>& old);

/// The refusal of a source that has native code. It names the nearest version that has a wheel.
Error cannot_compile_for_target(BuildContext& context, const Lock& lock, const PipPin& source);

} // namespace envpack
