#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"

/// The files that people write. Their encoding is never guessed.
namespace envpack {

/// The text with "\n" line ends, converted to UTF-8 if a byte order mark names another encoding. Other bytes
/// stay as they are, so that a comment may be in any encoding. Whoever parses the text refuses a value that
/// is not UTF-8, with `NotUtf8`.
std::string decode_text(std::string_view bytes, std::string_view file);

/// Reads a file, and decodes it so. A file above `limit` bytes is refused.
std::string read_user_text(const std::string& file, uint64_t limit = 4 * mib);

/// "FILE:LINE", where the first line is 1.
std::string origin_of(std::string_view file, size_t line);

/// A mistake in such a file, at `origin`.
Error mistake(std::string_view origin, std::string_view cause, std::string hint = {});

/// The mistake of a value that is not UTF-8. Its hint is the command that converts the file.
class NotUtf8 : public Error {
public:
    NotUtf8(std::string_view file, size_t line);
};

/// For a file whose parser has failed: throws `NotUtf8` for the first line that is not, up to its first #.
void require_utf8_before_comments(std::string_view text, std::string_view file);

/// For a parser that wants UTF-8 even in a comment: removes each # comment that is not.
std::string without_foreign_comments(const std::string& text, std::string_view file);

} // namespace envpack
