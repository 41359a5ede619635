#include "resolve/explanation.hpp"

#include <algorithm>

namespace envpack {

std::string on_one_line(std::string_view output) {
    return join(words(output), " ");
}

std::string without_markers(std::string_view text) {
    std::string result;
    while (true) {
        const std::string_view from_marker = after(text, "{");
        if (!contains(from_marker, "}")) {
            return result.append(text);
        }
        result += before(text, "{");
        text = after(from_marker, "}");
    }
}

Strings explanation_words(std::string_view explanation) {
    return words(explanation, " \t\n,()`");
}

std::string_view package_name_in(std::string_view word) {
    return word.substr(0, word.find_first_of("<>=!~[{"));
}

bool mentions_package(std::string_view explanation, std::string_view name) {
    const auto names_it = [&](const std::string& word) { return package_name_in(word) == name; };
    return std::ranges::any_of(explanation_words(explanation), names_it);
}

} // namespace envpack
