#pragma once

#include "base/text.hpp"
#include "known/frameworks.hpp"
#include "known/providers.hpp"
#include "platform/platform.hpp"

#include <string>
#include <string_view>

namespace envpack {

/// The PyPI package that installs a module of another name, such as PyYAML for `yaml`. Empty for the rest.
std::string_view package_of_module(std::string_view module);
/// The package to add for a module that Python could not find, which may be a submodule such as
/// `yaml.loader`. It may have the module's own name. Empty if it is not known.
std::string_view package_of_missing_module(std::string_view module);
/// The normalized names that an installed package with this module may have, the likeliest first.
Strings packages_with_module(std::string_view module);

/// Whether PyPI has a package of this name that is not what people who ask for it mean.
bool is_misleading_pypi_name(std::string_view name);
/// Whether conda's solver may choose a build of it for the CPU, though there are builds for CUDA.
bool has_cpu_and_cuda_builds(std::string_view conda_package);
/// Whether micromamba adds it to any Python, asked for or not.
bool comes_with_python(std::string_view conda_package);
/// Whether projects give this name to the packages that only their developers need.
bool is_development_group(std::string_view group);
/// Whether it runs a C compiler on the server.
bool compiles_on_first_use(std::string_view package);
/// A well-known feature that compiles so, for messages.
constexpr std::string_view first_use_example = "torch.compile";
/// The extension modules below `module` that it loads in ways that cannot be followed.
Strings core_modules_of(std::string_view module);

/// "cudatoolkit" or "cudnn".
std::string_view name_of(CudaPart part);
/// What to ask conda for, to get the libraries of that version.
std::string conda_spec_for(CudaPart part, std::string_view version);
/// What to do about a library that is missing.
std::string remedy_for_library(std::string_view name);
/// The same for a program.
std::string remedy_for_program(std::string_view name);
/// The same for a module.
std::string remedy_for_missing_module(std::string_view module, const Platform& platform);
/// Whether the libraries that this package takes from the host serve only to draw windows, as Tk's do.
bool needs_host_only_for_windows(std::string_view package);

constexpr std::string_view executable_stack_remedy =
    "use a newer version of the package, or set env: {GLIBC_TUNABLES: glibc.rtld.execstack=2} in the "
    "manifest";

} // namespace envpack
