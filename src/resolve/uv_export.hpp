#pragma once

#include "resolve/build_context.hpp"

namespace envpack {

/// Has uv say what the manifest's uv.lock installs, for all members of its workspace. uv sees only a copy.
ForeignLock export_uv_lock(BuildContext& context);

} // namespace envpack
