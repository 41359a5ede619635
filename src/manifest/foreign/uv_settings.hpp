#pragma once

#include "manifest/yaml.hpp"

/// The indexes in uv's settings, as uv.toml has them, and [tool.uv] in a pyproject.toml.
namespace envpack {

struct UvIndex {
    std::string name;
    std::string location;
};

struct UvIndexes {
    std::string main; ///< empty if the settings leave that to the default
    Strings extra;    ///< those that serve any package
    Strings find_links;
    std::vector<UvIndex> named;
};

/// Relative paths start at `folder`.
UvIndexes read_uv_indexes(const Yaml& settings, const std::string& folder);

/// uv and Poetry take the login for an index with a name from variables such as UV_INDEX_NAME_USERNAME. If
/// those are set, this puts their names in the URL. `variables_start` is the part before the index's name.
std::string with_login_variables(const std::string& location, std::string_view variables_start,
                                 std::string_view name);

} // namespace envpack
