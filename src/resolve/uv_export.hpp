#pragma once

#include "resolve/build_context.hpp"

namespace envpack {

/// Has uv say what the manifest's uv.lock installs, for one member of its workspace or for all. uv sees only
/// a copy.
ForeignLock export_uv_lock(BuildContext& context);

} // namespace envpack
