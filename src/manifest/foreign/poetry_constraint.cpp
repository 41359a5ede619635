#include "manifest/foreign/poetry_constraint.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

/// The version after all those that start with the first `count` of `numbers`.
std::string next_after(Strings numbers, size_t count) {
    numbers.resize(count);
    const std::string& last = numbers.back();
    const uint64_t number = parse_number(last.substr(0, last.find_first_not_of("0123456789"))).value_or(0);
    numbers.back() = std::to_string(number + 1);
    return join(numbers, ".");
}

std::string poetry_clause(std::string_view sign, const std::string& version) {
    const Strings numbers = split(version, '.');
    if (sign == "^") {
        const auto first_above_zero =
            std::ranges::find_if(numbers, [](const auto& one) { return one != "0"; });
        const size_t kept = std::min<size_t>(first_above_zero - numbers.begin() + 1, numbers.size());
        return fmt::format(">={},<{}", version, next_after(numbers, kept));
    }
    if (sign == "~") {
        return fmt::format(">={},<{}", version, next_after(numbers, std::min<size_t>(numbers.size(), 2)));
    }
    return fmt::format("{}{}", sign.empty() || sign == "=" ? "==" : sign, version);
}

} // namespace

Strings poetry_specifiers(std::string_view constraint) {
    Strings specifiers;
    for (const auto& alternative : words(constraint, "|")) {
        Strings clauses;
        std::string sign; // a blank may follow it
        for (const auto& word : words(alternative, ", \t")) {
            const size_t start = std::min(word.find_first_not_of("<>=!~^"), word.size());
            sign += word.substr(0, start);
            if (start < word.size() && word != "*") {
                clauses.push_back(poetry_clause(sign, word.substr(start)));
                sign.clear();
            }
        }
        specifiers.push_back(join(clauses, ","));
    }
    return specifiers.empty() ? Strings{""} : specifiers;
}

} // namespace envpack
