#include "base/windows_command_line.hpp"

namespace envpack {
namespace {

/// Backslashes are doubled only before a quote.
std::string in_quotes(std::string_view argument) {
    std::string word = "\"";
    size_t backslashes = 0;
    for (const char letter : argument) {
        if (letter == '"') {
            word.append(backslashes + 1, '\\');
        }
        word += letter;
        backslashes = letter == '\\' ? backslashes + 1 : 0;
    }
    return word.append(backslashes, '\\') + '"';
}

} // namespace

std::string quote_for_windows(std::string_view argument) {
    const bool is_plain = !argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string_view::npos;
    return is_plain ? std::string(argument) : in_quotes(argument);
}

std::optional<std::string> quote_for_cmd(std::string_view argument) {
    if (argument.find_first_of("%!\"\r\n") != std::string_view::npos) {
        return std::nullopt;
    }
    const bool is_plain = !argument.empty() && percent_encode(argument, "\\/:._-") == argument;
    return is_plain ? std::string(argument) : in_quotes(argument);
}

} // namespace envpack
