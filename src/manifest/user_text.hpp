#pragma once

#include "base/error.hpp"

namespace envpack {

/// UTF-8 with "\n" line ends, from UTF-8, UTF-16 or GBK, with or without a byte order mark.
std::string decode_text(std::string_view bytes, std::string_view file);

/// A file that a person wrote, decoded so. A file above `limit` bytes is refused.
std::string read_user_text(const std::string& file, uint64_t limit = 4 << 20);

/// A mistake in such a file; `origin` is "FILE:LINE".
Error mistake(std::string_view origin, std::string_view cause, std::string hint = {});

} // namespace envpack
