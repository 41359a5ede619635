#pragma once

#include "compose/draft.hpp"

namespace envpack {

/// Some conda packages install a module with no metadata for pip, so a solve brings the wheel that has the
/// same module. Python would then import one of the two, or a mixture. This leaves out conda's, and warns.
void leave_out_hidden_modules(Draft& draft);

} // namespace envpack
