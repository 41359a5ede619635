#pragma once

#include "base/text.hpp"

/// A program on Windows gets one line of text, and splits it into arguments itself.
namespace envpack {

/// So that Microsoft's C runtime reads it back as one argument. A plain word stays as it is.
std::string quote_for_windows(std::string_view argument);

/// The same for a line that cmd reads first. Nothing if no quoting keeps it from expanding a variable, or
/// from ending the quotes.
std::optional<std::string> quote_for_cmd(std::string_view argument);

} // namespace envpack
