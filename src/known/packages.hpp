#pragma once

#include <string>
#include <string_view>

namespace envpack {

/// The PyPI package that installs a module of another name, such as PyYAML for `yaml`. Empty for the rest.
std::string_view package_of_module(std::string_view module);

/// The conda-forge package that has a library which servers often lack. Empty if it is not known.
std::string_view package_of_library(std::string_view name);
std::string remedy_for_library(std::string_view name);

constexpr std::string_view executable_stack_remedy =
    "use a newer version of the package, or set env: {GLIBC_TUNABLES: glibc.rtld.execstack=2} in the "
    "manifest";

} // namespace envpack
