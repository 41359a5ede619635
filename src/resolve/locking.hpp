#pragma once

#include "resolve/build_context.hpp"
#include "resolve/python_provider.hpp"

namespace envpack {

struct LockOptions {
    bool must_be_current = false;   ///< fail rather than resolve
    std::optional<Strings> upgrade; ///< the pins to forget; all of them if the list is empty
};

struct LockResult {
    Lock lock;
    bool written = false;
    Strings changes = {}; ///< against the lock that was there
};

/// The manifest's lock. If it is absent or stale it is resolved and written, keeping the pins that still fit.
LockResult ensure_lock(BuildContext& context, const LockOptions& options,
                       const PythonProvider& provide_python);

} // namespace envpack
