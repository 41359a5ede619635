#pragma once

#include "base/error.hpp"

#include <functional>

#include <nlohmann/json.hpp>

// Compiled once, in json.cpp. For the same reason, only that file calls `Json::parse` and `Json::dump`.
extern template class nlohmann::basic_json<>;

namespace envpack {

using Json = nlohmann::json;

/// Bytes that are not UTF-8 become U+FFFD; `escape_bytes` is for those that must survive.
std::string dump_json(const Json& value, int indent = -1);
/// `text` as a JSON string.
std::string json_quoted(std::string_view text);
/// Refuses nesting deep enough to exhaust the stack. `what` names the text in the message.
Json parse_json(std::string_view text, std::string_view what, Exit code);
/// For text that envpack wrote, or has parsed before.
Json parse_checked_json(std::string_view text);
/// Null if the text is not JSON.
Json parse_json_or_null(std::string_view text);

/// For a text too large to hold as a tree. `take` is given each object below the top, with the keys that lead
/// to it. If it returns true, the object is left out of the result.
using JsonTaker = std::function<bool(const std::vector<std::string>& keys, const Json& object)>;
Json parse_json_in_pieces(std::string_view text, std::string_view what, const JsonTaker& take);

/// Returns `read(the parsed text)`. A missing key or a wrong type is an error like bad syntax.
template <typename Read>
auto read_json(std::string_view text, std::string_view what, Exit code, Read read) {
    try {
        return read(parse_json(text, what, code));
    } catch (const Json::exception& problem) {
        throw Error(code, fmt::format("cannot understand {}: {}", what, problem.what()));
    }
}

/// The value at `key`; null, which iterates as empty, if it is absent.
const Json& member_of(const Json& object, const char* key);
/// The string at `key`; empty if it is absent or null.
std::string string_at(const Json& object, const char* key);
std::vector<std::string> strings_at(const Json& object, const char* key);

} // namespace envpack
