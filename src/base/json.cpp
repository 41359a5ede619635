#include "base/json.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr int max_depth = 64;

bool too_deep(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
        const char letter = text[i];
        if (letter == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += letter == '\\' ? 1 : 0;
        } else if (letter == '[' || letter == '{') {
            ++depth;
        } else if (letter == ']' || letter == '}') {
            --depth;
        }
    }
    return depth > max_depth;
}

/// nlohmann-json casts a float to whichever integer is asked for, which is undefined out of that one's range.
void drop_wild_floats(Json& json) {
    if (json.is_structured()) {
        std::for_each(json.begin(), json.end(), drop_wild_floats);
    } else if (json.is_number_float() && (json < 0 || json > INT32_MAX)) {
        json = nullptr;
    }
}

} // namespace

std::string dump_json(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string json_quoted(std::string_view text) {
    const bool plain = std::all_of(text.begin(), text.end(), [](char letter) {
        return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    });
    return plain ? fmt::format("\"{}\"", text) : dump_json(Json(text));
}

Json parse_json(std::string_view text, std::string_view what, Exit code) {
    if (too_deep(text)) {
        throw Error(code,
                    fmt::format("cannot understand {}: it nests deeper than {} levels", what, max_depth));
    }
    try {
        Json json = Json::parse(text);
        drop_wild_floats(json);
        return json;
    } catch (const Json::exception& problem) {
        throw Error(code, fmt::format("cannot understand {}: {}", what, problem.what()));
    }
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
