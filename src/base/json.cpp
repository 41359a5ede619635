#include "base/json.hpp"

#include <algorithm>

template class nlohmann::basic_json<>;

namespace envpack {
namespace {

constexpr int max_depth = 64;

/// nlohmann-json has no limit of its own. Its parser's callback could count the levels, but takes quadratic
/// time on a long array of objects.
bool nests_too_deep(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
        const char letter = text[i];
        if (letter == '"') {
            in_string = !in_string;
        } else if (in_string) {
            if (letter == '\\') {
                ++i; // skips the escaped character
            }
        } else if (letter == '[' || letter == '{') {
            ++depth;
        } else if (letter == ']' || letter == '}') {
            --depth;
        }
    }
    return depth > max_depth;
}

/// Makes null of each float that some integer type cannot hold. nlohmann-json casts a float to whichever
/// integer is asked for, and that cast is undefined out of range.
void drop_out_of_range_floats(Json& json) {
    if (json.is_structured()) {
        for (Json& child : json) {
            drop_out_of_range_floats(child);
        }
    } else if (json.is_number_float() && (json < 0 || json > INT32_MAX)) {
        json = nullptr;
    }
}

bool is_literal_in_json(char letter) {
    const bool is_printable = letter >= ' ' && letter <= '~';
    return is_printable && letter != '"' && letter != '\\';
}

} // namespace

std::string dump_json(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_quoted(std::string_view text) {
    // This runs for every path of a prefix, and the library sets up a whole serialiser for each call.
    if (std::all_of(text.begin(), text.end(), is_literal_in_json)) {
        return fmt::format("\"{}\"", text);
    }
    return dump_json(Json(text));
}

Json parse_json(std::string_view text, std::string_view what, Exit code) {
    if (nests_too_deep(text)) {
        throw Error(code,
                    fmt::format("cannot understand {}: it nests deeper than {} levels", what, max_depth));
    }
    try {
        Json json = Json::parse(text);
        drop_out_of_range_floats(json);
        return json;
    } catch (const Json::exception& problem) {
        throw Error(code, fmt::format("cannot understand {}: {}", what, problem.what()));
    }
}

Json parse_json_in_pieces(std::string_view text, std::string_view what, const JsonTaker& take) {
    std::vector<std::string> keys;
    const auto keep = [&](int depth, Json::parse_event_t event, Json& parsed) {
        if (event == Json::parse_event_t::key) {
            keys.resize(static_cast<size_t>(depth));
            keys.back() = parsed.get<std::string>();
        } else if (event == Json::parse_event_t::object_end && depth > 0) {
            keys.resize(static_cast<size_t>(depth));
            return !take(keys, parsed);
        }
        return true;
    };
    if (nests_too_deep(text)) {
        return parse_json(text, what, Exit::failure); // which refuses it
    }
    try {
        return Json::parse(text, keep);
    } catch (const Json::exception& problem) {
        throw Error(Exit::failure, fmt::format("cannot understand {}: {}", what, problem.what()));
    }
}

Json parse_checked_json(std::string_view text) {
    return Json::parse(text);
}

Json parse_json_or_null(std::string_view text) {
    Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (json.is_discarded()) {
        return nullptr;
    }
    return json;
}

const Json& member_of(const Json& object, const char* key) {
    static const Json absent;
    const auto found = object.find(key);
    return found == object.end() ? absent : *found;
}

std::string string_at(const Json& object, const char* key) {
    const Json& value = member_of(object, key);
    return value.is_null() ? std::string() : value.get<std::string>();
}

std::vector<std::string> strings_at(const Json& object, const char* key) {
    const Json& value = member_of(object, key);
    return value.is_null() ? std::vector<std::string>() : value.get<std::vector<std::string>>();
}

} // namespace envpack
