#pragma once

#include "manifest/requirement.hpp"

/// People ask for a package by the name of its module, or by the name that it has in the other ecosystem.
/// Each hint starts with the "FILE:LINE" that asked.
namespace envpack {

/// What to ask PyPI for instead. Empty if the name is not a known mistake.
std::string pip_name_hint(const Requirement& requirement);

/// What to do about a package that no channel has.
std::string absent_conda_package_hint(const MatchSpec& spec);

} // namespace envpack
