#pragma once

#include <map>
#include <string>

namespace envpack {

/// Environment variables, by name.
using Variables = std::map<std::string, std::string, std::less<>>;

} // namespace envpack
