#pragma once

#include <string_view>

namespace envpack {

/// The PyPI package that installs a module of another name, such as PyYAML for `yaml`. Empty for the rest.
std::string_view package_of_module(std::string_view module);

} // namespace envpack
