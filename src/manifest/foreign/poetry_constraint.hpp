#pragma once

#include "base/text.hpp"

namespace envpack {

/// Poetry's "^3.9 || ~2.7" as specifiers of PEP 440, one of which a version must meet.
Strings poetry_specifiers(std::string_view constraint);

} // namespace envpack
