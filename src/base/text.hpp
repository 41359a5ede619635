#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace envpack {

using Strings = std::vector<std::string>;

/// A NUL byte as a separator, which the literal "\0" cannot be.
constexpr std::string_view nul("\0", 1);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}
inline bool contains(std::string_view text, char letter) {
    return text.find(letter) != std::string_view::npos;
}
bool has(const Strings& list, std::string_view item);
/// Appends `item` unless the list has it.
void add_unique(Strings& list, std::string item);
void append(Strings& list, const Strings& more);

std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string lower(std::string_view text);
std::string upper(std::string_view text);
/// Matches do not overlap, and an empty `part` has none.
size_t count_occurrences(std::string_view text, std::string_view part);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// Up to the first `separator`; all of the text if there is none.
std::string_view before(std::string_view text, std::string_view separator);
/// Past the first `separator`; empty if there is none.
std::string_view after(std::string_view text, std::string_view separator);
/// Keeps empty fields.
Strings split(std::string_view text, char separator);
/// Drops empty fields.
Strings words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const Strings& parts, std::string_view separator);
/// "a, b, c and 4 more".
std::string join_some(const Strings& parts, size_t shown = 3);
std::string last_lines(std::string_view text, size_t count);
/// Each line on a new line of its own, indented: for a program's output inside a message.
std::string indented(std::string_view text);

std::optional<uint64_t> parse_number(std::string_view text);
/// Compares dotted numbers field by field, so that 2.9 < 2.17. A missing field is 0.
int compare_versions(std::string_view left, std::string_view right);
/// "3.11.9" gives "3.11".
std::string major_minor(std::string_view version);
std::string human_size(uint64_t bytes);
/// "1 file", "2 files".
std::string counted(size_t count, std::string_view noun);
/// The candidate with the smallest edit distance.
std::string nearest(std::string_view word, const Strings& candidates);

// UTF-8 and URLs, which text_encoding.cpp implements.

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
/// A byte that is no part of a character counts as one.
std::u32string code_points(std::string_view text);
/// Nothing unless `digits` are exactly two hex digits.
std::optional<char> byte_from_hex(std::string_view digits);
/// Percent-encodes every byte but letters, digits and those in `keep`.
std::string percent_encode(std::string_view bytes, std::string_view keep);
/// A "%" that starts no escape stays as it is.
std::string percent_decode(std::string_view text);
/// Any bytes as valid UTF-8, for JSON; `percent_decode` restores them.
std::string escape_bytes(std::string_view bytes);
/// Removes "user:password@" and conda's "/t/TOKEN" from every URL in the text.
std::string without_credentials(std::string_view text);

} // namespace envpack
