#pragma once

#include "bundle/plan.hpp"

namespace envpack {

/// The conda packages that have a post-link script, dependencies first.
std::vector<const Package*> packages_with_scripts(const Index& index, const Plan& plan);

/// Runs the package's script in the activated environment, and shows the messages that it leaves.
void run_post_link(const Package& package, const Activation& activation);

} // namespace envpack
