#pragma once

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

/// pyproject.toml: PEP 621, its dependency groups (PEP 735), and what uv adds to it.
namespace envpack {

constexpr std::string_view pyproject_name = "pyproject.toml";

/// The value, in its normal form. Throws unless it can be the name of a Python package.
std::string package_name_in(const Yaml& name);

/// The one in `folder`. It is empty if there is none.
Yaml read_pyproject(const std::string& folder);

/// The groups that [tool.uv] installs by default, but for those that are named as a developer's.
Strings default_groups_of_uv(const Yaml& root);

/// The names of the project's extras, and of its groups.
Strings pyproject_extras(const Yaml& root);
Strings pyproject_groups(const Yaml& root);

/// What the project itself depends on, with the selected extras and groups.
std::vector<Requirement> pyproject_requirements(const Yaml& root, const ProjectSource& source);

/// Adds the indexes under [tool.uv] to the manifest. One that is `explicit` serves only the packages that
/// [tool.uv.sources] gives it.
void add_pyproject_indexes(const Yaml& root, const ProjectSource& source, Manifest& manifest);

/// Whether an entry under [tool.uv.sources] holds for the selection. uv can tie one to an extra or a group.
bool is_selected_source(const Yaml& entry, const ProjectSource& source);

} // namespace envpack
