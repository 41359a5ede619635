#pragma once

#include "base/text.hpp"

/// Reading the prose with which micromamba and uv explain a failure.
namespace envpack {

/// With one blank between words, so that a phrase is found wherever the solver broke its lines.
std::string on_one_line(std::string_view output);

/// uv repeats each dependency's markers in braces, which hides the chain of dependencies.
std::string without_markers(std::string_view text);

/// A requirement such as "numpy>=1.2" stays one word.
Strings explanation_words(std::string_view explanation);

/// "numpy>=1.2" gives "numpy". A word with no version, extras or marker stays as it is.
std::string_view package_name_in(std::string_view word);

bool mentions_package(std::string_view explanation, std::string_view name);

} // namespace envpack
