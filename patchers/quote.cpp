#include "patchers/quote.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

namespace envpack {

std::string quote_sh(std::string_view text) {
    return fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
}

std::string quote_sh_if_needed(std::string_view text) {
    return !text.empty() && percent_encode(text, "/._-") == text ? std::string(text) : quote_sh(text);
}

std::string quote_fish(std::string_view text) {
    return fmt::format("'{}'", replace_all(replace_all(text, "\\", R"(\\)"), "'", R"(\')"));
}

std::string quote_csh(std::string_view text) {
    std::string word = "'";
    for (const char letter : text) {
        if (letter == '\'' || letter == '!' || letter == '\\') {
            word.append("'\\").append(1, letter).append("'");
        } else {
            word.append(letter == '\n' ? "\\" : "").append(1, letter);
        }
    }
    return word + "'";
}

std::string quote_tcl(std::string_view text) {
    std::string word = "\"";
    for (const char letter : text) {
        if (letter >= 0 && letter < ' ') {
            word += fmt::format("\\{:03o}", static_cast<int>(letter));
        } else {
            word.append(contains("\\\"$[]{}", std::string_view(&letter, 1)) ? "\\" : "").append(1, letter);
        }
    }
    return word + "\"";
}

std::string escape_in_string(std::string_view text) {
    std::string result;
    for (const char letter : text) {
        if (letter == '\'' || letter == '"' || letter == '\\') {
            result += fmt::format("\\u{:04x}", static_cast<int>(letter));
        } else {
            result += letter;
        }
    }
    return result;
}

} // namespace envpack
