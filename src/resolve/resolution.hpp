#pragma once

#include "resolve/build_context.hpp"
#include "resolve/python_provider.hpp"

namespace envpack {

/// Pins the manifest's conda packages, then its pip packages on top of them, then its archives. The pins of
/// `old` are kept where they still fit. `inputs` are the manifest's.
Lock resolve_manifest(BuildContext& context, const PythonProvider& provide_python, const Lock& old,
                      const LockInputs& inputs);

} // namespace envpack
