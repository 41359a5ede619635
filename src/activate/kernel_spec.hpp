#pragma once

#include "activate/activation.hpp"

namespace envpack {

/// Makes the environment a Jupyter kernel named `name`, in the folder `kernels` or, if that is empty, among
/// the user's own. Returns the file. Another tool's kernel of that name is refused.
std::string write_kernel_spec(const Activation& activation, const std::string& python,
                              const std::string& name, const std::string& kernels);

} // namespace envpack
