#pragma once

#include "compose/draft.hpp"
#include "resolve/build_context.hpp"

namespace envpack {

/// Everything that the lock and the manifest put in the prefix.
Draft draft_bundle(BuildContext& context, const Lock& lock);

/// Refuses a draft that cannot run on its target, but for the checks that are `allowed`, and warns of doubts.
void audit_draft(Draft& draft, const Strings& allowed);

} // namespace envpack
