#pragma once

#include "resolve/build_context.hpp"
#include "resolve/wheel_tags.hpp"

namespace envpack {

/// The pins for `Lock::builder_python`. `old` is kept if it has the right version. There are none if the
/// target is this platform or has no Python, or if no channel has that Python for this machine.
std::vector<CondaPin> builder_python_for(BuildContext& context, const Lock& lock,
                                         const std::vector<CondaPin>& old);

} // namespace envpack
