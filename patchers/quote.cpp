#include "patchers/quote.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

namespace envpack {

std::string quote_sh(std::string_view text) {
    return fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
}

std::string quote_sh_if_needed(std::string_view text) {
    const bool is_plain_word = !text.empty() && percent_encode(text, "/._-") == text;
    return is_plain_word ? std::string(text) : quote_sh(text);
}

std::string quote_fish(std::string_view text) {
    std::string word = "'";
    for (const char letter : text) {
        if (letter == '\'' || letter == '\\') {
            word += '\\';
        }
        word += letter;
    }
    return word + "'";
}

std::string quote_csh(std::string_view text) {
    std::string word = "'";
    for (const char letter : text) {
        if (letter == '\'' || letter == '!' || letter == '\\') {
            word += fmt::format(R"('\{}')", letter); // escaped outside the quotes
        } else if (letter == '\n') {
            word += "\\\n";
        } else {
            word += letter;
        }
    }
    return word + "'";
}

std::string quote_powershell(std::string_view text) {
    std::string word(text);
    for (const std::string quote : {"'", "‘", "’", "‚", "‛"}) { // it takes them all for quotes
        word = replace_all(word, quote, quote + quote);
    }
    return fmt::format("'{}'", word);
}

std::string quote_tcl(std::string_view text) {
    std::string word = "\"";
    for (const char letter : text) {
        const bool is_control = static_cast<unsigned char>(letter) < ' ';
        if (is_control) {
            word += fmt::format("\\{:03o}", static_cast<int>(letter));
        } else if (contains(R"(\"$[]{})", letter)) {
            word += '\\';
            word += letter;
        } else {
            word += letter;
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
