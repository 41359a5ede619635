#pragma once

#include "manifest/yaml.hpp"

namespace envpack {

/// The members of the workspace whose pyproject.toml, in `folder`, is `root`. That folder is not among them.
Strings member_folders(const Yaml& root, const std::string& folder);

/// The folder of the uv workspace that has the project in `folder` as a member. Empty if there is none.
std::string workspace_around(const std::string& folder);

} // namespace envpack
